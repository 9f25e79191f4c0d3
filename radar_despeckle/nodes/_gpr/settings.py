"""The mosaicker's parameters. Reading them needs neither ROS nor the GPR libraries."""

import json

from pydantic import Field

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.settings import GEOMETRY, LiveSettings
from radar_despeckle.settings import Settings


class MosaickerNodeSettings(Settings):
    live: LiveSettings = LiveSettings()
    output: str = Field(
        default="gpr_mosaic",
        min_length=1,
        description="The mosaic's folder. One that exists is continued, "
        "and another site gets a subfolder.",
    )
    gpr_topic: str = Field(default=topics.GPR_SCAN, description="The scans.")
    fix_topic: str = Field(default=topics.FIX, description="The GNSS fixes.")
    save_period: float = Field(
        default=2.0,
        ge=0.1,
        le=60,
        description="Seconds between saves, each with its tiles and a view.",
    )
    view_depth: float = Field(
        default=0.2, ge=0, description="Metres down to the slice that is published."
    )
    view_size: float = Field(
        default=40.0,
        gt=0,
        le=1000,
        description="Metres across that slice, which is centred on the vehicle.",
    )
    map_frame: str = Field(
        default="gpr_map",
        min_length=1,
        description="The slice's frame: x east and y north of the mosaic's origin.",
    )
    stale_after: float = Field(
        default=2.0, gt=0, description="Seconds of silence that turn the diagnostic stale."
    )

    def with_geometry(self, text: str) -> "MosaickerNodeSettings":
        """These settings, with the radar described in JSON filling in those that were not set."""
        try:
            described = dict(json.loads(text))
        except (TypeError, ValueError):
            raise RadarError(f"{topics.GPR_GEOMETRY} does not hold a JSON object") from None
        given = self.values()
        unset = [name for name in GEOMETRY if name in described and not given[name]]
        return self.changed(**{name: described[name] for name in unset})
