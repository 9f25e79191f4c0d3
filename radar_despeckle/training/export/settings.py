"""The settings of `export`. Reading them does not import torch."""

from typing import Literal

from pydantic import Field

from radar_despeckle.navtech.settings import EdgeSettings, SensorSettings
from radar_despeckle.pixels import MAX_SIDE
from radar_despeckle.settings import Settings


class ExportSettings(Settings):
    sensor: Literal["auto", "radiate", "oxford", "boreas", "mulran", "fomo", "navtech"] = Field(
        default="auto",
        description="Whose scans the graph takes, as they are stored. auto: those of --like, "
        "and without that, floats on the network's own grid.",
    )
    rows: int = Field(
        default=0, ge=0, le=MAX_SIDE, description="Of the input. 0 is the sensor's, or else 576."
    )
    columns: int = Field(
        default=0, ge=0, le=MAX_SIDE, description="Of the input. 0 is the sensor's, or else 400."
    )
    layout: Literal["auto", "polar", "image"] = Field(
        default="auto",
        description="Without a sensor, whether columns wrap round. auto: polar, but for models "
        "spnet and dggnet.",
    )
    edges_only: bool = Field(
        default=False, description="Leave out DGGNet's image decoder, which edges do not need."
    )
    range_resolution: float = SensorSettings.field("range_resolution")
    azimuth_axis: Literal["auto", "rows", "columns"] = SensorSettings.field("azimuth_axis")
    full_scale: float = SensorSettings.field("full_scale")
    edge_gain: float = EdgeSettings.field("edge_gain")
