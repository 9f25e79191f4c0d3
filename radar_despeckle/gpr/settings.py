"""The settings of GPR imaging, positioning, filtering and mosaicking."""

from typing import Literal

from pydantic import Field, model_validator

from radar_despeckle.gpr import limits
from radar_despeckle.settings import Settings


class ImagingSettings(Settings):
    permittivity: float = Field(
        default=0.0,
        ge=0,
        le=limits.MAX_PERMITTIVITY,
        description="The ground's relative permittivity, which sets every depth. "
        "0 estimates it from the hyperbolas, or else takes the header's.",
    )
    antenna_height: float = Field(
        default=-1.0,
        ge=-1,
        le=5,
        description="Metres from the ground up to the antennas. "
        "-1 finds it from the surface echo and the hyperbolas.",
    )
    antenna_separation: float = Field(
        default=0.0,
        ge=0,
        le=limits.MAX_METRES,
        description="Metres from transmitter to receiver. 0 takes the header's, and with none "
        "assumes a quarter of the wavelength in air.",
    )
    max_depth: float = Field(
        default=0.0,
        ge=0,
        le=5000,
        description="Metres to image down to. 0 goes as deep as the record.",
    )
    aperture: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="Metres each way over which echoes are summed. 0 widens it with depth.",
    )
    time_zero: float = Field(
        default=-1.0,
        ge=-1,
        description="Nanoseconds into the record at which the pulse peaks at the transmitter. "
        "-1 finds it for each channel from the direct wave.",
    )
    frequency: float = Field(
        default=0.0,
        ge=0,
        le=20_000,
        description="The pulse's centre frequency in MHz. 0 measures it.",
    )
    dewow: bool = Field(default=True, description="Remove each trace's offset and slow drift.")
    low_cut: float = Field(
        default=0.3,
        ge=0,
        le=1,
        description="The band-pass's lower edge, times the centre frequency.",
    )
    high_cut: float = Field(
        default=2.6,
        gt=1,
        le=4,
        description="The band-pass's upper edge, times the centre frequency.",
    )
    background_scans: int = Field(
        default=400,
        ge=0,
        le=4000,
        description="Subtract the mean of this many scans around each one. 0 keeps flat layers.",
    )
    keep_lengthwise: bool = Field(
        default=True,
        description="Leave what runs along the track, such as a pipe, out of that background.",
    )
    gain: float = Field(
        default=1.0, ge=0, le=4, description="Amplify by travel time to this power."
    )
    equalise: bool = Field(default=True, description="Bring every channel to the same strength.")
    scan_spacing: float = Field(
        default=0.0,
        ge=0,
        le=limits.MAX_METRES,
        description="Metres between scans that a wheel triggers. 0 takes the header's, and with "
        "none spaces the scans by their positions.",
    )
    channel: int = Field(
        default=0, ge=0, description="Use this channel alone, from 1. 0 uses them all."
    )
    channel_spacing: float = Field(
        default=0.0,
        ge=0,
        le=10,
        description="Metres between channels, in a row from left to right. 0 takes their offsets.",
    )
    flip_across: bool = Field(default=False, description="The channel offsets count to the left.")
    flip_along: bool = Field(default=False, description="The channel offsets count backwards.")

    @model_validator(mode="after")
    def _check_sentinels(self) -> "ImagingSettings":
        if 0 < self.permittivity < 1:
            raise ValueError(f"permittivity = {self.permittivity}: nothing is below 1, the air's")
        for name in ("antenna_height", "time_zero"):
            if -1 < (value := getattr(self, name)) < 0:
                raise ValueError(f"{name} = {value}: must be -1, or 0 and above")
        if 0 < self.background_scans < 8:
            raise ValueError("background_scans: fewer than 8 would subtract the targets too")
        return self


class TrackSettings(Settings):
    crs: str = Field(
        default="",
        description="The mosaic's coordinate system, in metres, such as EPSG:25832. "
        "Empty takes the UTM zone of the fixes.",
    )
    gnss_latency: float = Field(
        default=0.0, ge=-5, le=5, description="Seconds by which a fix is logged or stamped late."
    )
    lever_forward: float = Field(
        default=0.0,
        ge=-50,
        le=50,
        description="Metres that the array lies ahead of the GNSS antenna.",
    )
    lever_right: float = Field(
        default=0.0,
        ge=-50,
        le=50,
        description="Metres that the array lies right of the GNSS antenna.",
    )
    max_position_error: float = Field(
        default=0.0,
        ge=0,
        description="Leave out fixes less accurate than this, in metres. "
        "0 leaves out those five times worse than the survey's usual fix.",
    )
    max_jump: float = Field(
        default=0.08,
        gt=0,
        description="Metres by which a fix may leave the track, beyond noise and manoeuvres.",
    )
    max_missed_fixes: int = Field(
        default=2,
        ge=0,
        le=1000,
        description="Place the scans in a gap of up to this many missing or rejected fixes.",
    )


class CrackSettings(Settings):
    min_crack_length: float = Field(
        default=0.6, ge=0.3, le=100, description="Metres. Shorter cracks are not reported."
    )
    min_crack_confidence: float = Field(
        default=0.5, ge=0, le=1, description="Cracks of less confidence are not reported."
    )


class InspectionSettings(Settings):
    median_policy: str = Field(
        default="", description="A policy file from `train median`. Empty takes the bundled one."
    )
    cracks: CrackSettings = CrackSettings()
    median_filter: bool = Field(
        default=True, description="Clean the slices with the learned adaptive median filter."
    )
    find_cracks: bool = Field(
        default=True, description="List the transverse cracks in cracks.geojson."
    )


class MosaicSettings(Settings):
    """What a mosaic from files and a live one share."""

    imaging: ImagingSettings = ImagingSettings()
    track: TrackSettings = TrackSettings()
    inspection: InspectionSettings = InspectionSettings()
    slices: int = Field(default=16, ge=1, le=128, description="Depth slices, of equal thickness.")
    cell_size: float = Field(
        default=0.0,
        ge=0,
        le=100,
        description="Metres a cell. 0 gives 0.009, or more where the scans are far apart.",
    )
    line_spacing: float = Field(
        default=0.0,
        ge=0,
        le=100,
        description="Metres between a single channel's lines, across which it is interpolated. "
        "0 measures it for each line, and joins parallel lines up to four wavelengths apart.",
    )


class LineSettings(Settings):
    """How recorded lines are taken."""

    antenna: float = Field(
        default=0.0,
        ge=0,
        description="Which of several antennas to use: its MHz, or its channel in a DZT. "
        "0 takes the one with the most lines, then the first channel, then the highest frequency.",
    )
    mark_spacing: float = Field(
        default=0.0,
        ge=0,
        le=limits.MAX_METRES,
        description="Metres between the marks of a line that a clock triggered. "
        "0 takes the header's, unless positions space the scans.",
    )


class SurveySettings(Settings):
    mosaic: MosaicSettings = MosaicSettings()
    lines: LineSettings = LineSettings()
    positions: Literal["auto", "gnss", "local"] = Field(
        default="auto",
        description="What places the lines. auto takes a table of coordinates if every line has "
        "one, then GNSS, and with neither lays the lines side by side.",
    )
    zigzag: Literal["auto", "yes", "no"] = Field(
        default="auto",
        description="Whether every second line was recorded against the order of its local "
        "coordinates. auto says yes if the lines' GNSS shows it.",
    )


GEOMETRY = (
    "channels",
    "sample_interval",
    "scan_spacing",
    "antenna_separation",
    "channel_right",
    "channel_forward",
)
"""The settings of a live mosaic that stand for a file's header."""


class LiveSettings(Settings):
    """What a file's header would say has to be given here."""

    mosaic: MosaicSettings = MosaicSettings()
    channels: int = Field(
        default=0,
        ge=0,
        le=limits.MAX_CHANNELS,
        description="Rows in one scan. 0 waits for the geometry that to-bag and player give.",
    )
    sample_interval: float = Field(
        default=0.0, ge=0, le=limits.MAX_SAMPLE_INTERVAL, description="Nanoseconds between samples."
    )
    channel_right: str = Field(
        default="",
        description="Metres that each channel lies to the right, with spaces between. "
        "An even row needs only channel_spacing.",
    )
    channel_forward: str = Field(
        default="", description="Metres that each channel lies ahead, likewise. Empty is 0 for all."
    )


class PictureSettings(Settings):
    picture_length: float = Field(
        default=10.0, gt=0, le=1000, description="Metres of road in a picture."
    )
    picture_spacing: float = Field(
        default=0.25, gt=0, description="Metres between the vertical pictures, XZ and YZ."
    )
