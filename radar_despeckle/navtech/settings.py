"""What a user says about the radar."""

from typing import Literal

from pydantic import Field

from radar_despeckle.settings import Settings

SensorName = Literal["radiate", "oxford", "boreas", "mulran", "fomo", "navtech", "image"]


class SensorSettings(Settings):
    sensor: SensorName = Field(
        default="radiate",
        description="Where the scans come from; navtech is a live driver, image is not polar.",
    )
    range_resolution: float = Field(
        default=0.0,
        ge=0,
        le=100,
        description="Metres a range bin. 0 takes the data set's; navtech needs a value.",
    )
    range_offset: float = Field(
        default=0.0, ge=-1000, le=1000, description="Metres added to the sensor's own ranges."
    )
    azimuth_axis: Literal["auto", "rows", "columns"] = Field(
        default="auto",
        description="Which axis is azimuth. For navtech, auto takes the one about 400 long.",
    )
    azimuths: int = Field(
        default=0,
        ge=0,
        le=32_000,
        description="Spokes in a whole turn, to tell a partial sweep by. 0 expects 400 or more.",
    )
    clockwise: bool = Field(default=True, description="The radar turns clockwise, seen from above.")
    full_scale: float = Field(
        default=0.0, ge=0, le=1e30, description="The value of white. 0 measures it."
    )
    decibels: bool = Field(default=False, description="With sensor image: values are in decibels.")
    scan_period: float = Field(
        default=0.25, gt=0, le=10, description="Seconds a turn, for scans without row times."
    )
    stamp_position: Literal["auto", "start", "middle", "end"] = Field(
        default="auto", description="The moment of the turn that a scan's stamp gives."
    )
