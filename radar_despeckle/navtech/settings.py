"""The settings of the scanning radar's stages. Reading them does not import torch."""

import ast
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, model_validator

from radar_despeckle.settings import Settings

SensorName = Literal["radiate", "oxford", "boreas", "mulran", "fomo", "navtech", "image"]
MAX_CARTESIAN_SIZE = 5760

_Metres = Annotated[float, Field(strict=True, ge=-1000, le=1000)]
Corners = list[tuple[_Metres, _Metres]]
_CORNERS = TypeAdapter(Corners)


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


class MountSettings(Settings):
    mount_x: float = Field(
        default=0.0, description="Metres from the vehicle's frame forward to the radar."
    )
    mount_y: float = Field(
        default=0.0, description="Metres from the vehicle's frame left to the radar."
    )
    mount_yaw: float = Field(
        default=0.0, description="Radians that the radar is turned to the left."
    )


class NetworkSettings(Settings):
    device: str = Field(
        default="auto",
        pattern=r"^(auto|cpu|cuda(:(0|[1-9][0-9]?))?)$",
        description="auto, cpu, cuda or cuda:N. auto takes CUDA if it works.",
    )
    precision: Literal["auto", "fp32"] = Field(
        default="auto", description="auto uses 16-bit floats where the device is faster with them."
    )
    fuse_kernels: bool = Field(
        default=False,
        description="Compile the networks for each scan size. Slow to start, and needs a compiler.",
    )


class DespecklerSettings(Settings):
    model: str = Field(
        default="", description="A bundled model's name or a path. Empty takes the sensor's SP-Net."
    )


class EdgeSettings(Settings):
    edge_model: str = Field(
        default="", description="A bundled DGGNet's name or a path. Empty takes the sensor's."
    )
    edge_gain: float = Field(
        default=3.0, gt=0, le=100, description="Output counts for each count of gradient."
    )


class CartesianSettings(Settings):
    min_range: float = Field(
        default=0.0, ge=0, le=10_000, description="Metres round the radar to leave out."
    )
    cartesian_size: int = Field(
        default=0,
        ge=0,
        le=MAX_CARTESIAN_SIZE,
        description="Pixels a side. 0 covers the whole range.",
    )
    cartesian_resolution: float = Field(
        default=0.0,
        ge=0,
        le=100,
        description="Metres a pixel. 0 fits the whole range into the size, or is one working bin.",
    )


class DetectorSettings(Settings):
    method: Literal["cfar", "k_strongest"] = Field(default="cfar", description="How to detect.")
    despeckled: bool = Field(
        default=True, description="The scans are despeckled, so a lower threshold will do."
    )
    threshold: float = Field(
        default=0.0,
        ge=0,
        le=255,
        description="Counts above the training cells (cfar) or the scan's median (k_strongest). "
        "0 follows the scan's noise.",
    )
    k: int = Field(default=12, ge=1, le=1000, description="Most points an azimuth, in k_strongest.")
    guard_range: float = Field(
        default=1.0, ge=0, le=100, description="Metres that cfar skips on each side of a cell."
    )
    training_range: float = Field(
        default=6.0, gt=0, le=100, description="Metres that cfar averages beyond the guard."
    )
    footprint: str = Field(
        default="",
        max_length=10_000,
        description="The vehicle's corners as [[x, y], ...], in metres in its own frame. "
        "Empty takes a car round the radar.",
    )
    min_detection_range: float = Field(
        default=0.0, ge=0, description="Metres within which to report nothing."
    )
    max_detection_range: float = Field(
        default=0.0, ge=0, description="Metres beyond which to report nothing. 0 is no limit."
    )

    @property
    def corners(self) -> Corners:
        return _CORNERS.validate_python(ast.literal_eval(self.footprint.strip() or "[]"))

    @model_validator(mode="after")
    def _footprint_is_a_polygon(self) -> "DetectorSettings":
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            if len(self.corners) not in (1, 2):
                return self
        raise ValueError(
            f"footprint = {self.footprint!r}: must be three or more corners in metres, "
            "such as [[2, 1], [-2, 1], [-2, -1], [2, -1]]"
        )


class MapSettings(Settings):
    map_resolution: float = Field(
        default=0.25, ge=0.05, le=5, description="Metres a cell of the occupancy map."
    )
    map_size: float = Field(
        default=100.0, ge=10, le=400, description="Metres a side of the map round the radar."
    )

    @property
    def cells_a_side(self) -> int:
        return round(self.map_size / self.map_resolution)


class FrameSettings(Settings):
    odom_frame: str = Field(
        default="odom", min_length=1, description="The frame of the odometry and the map."
    )
    base_frame: str = Field(
        default="base_link", min_length=1, description="The vehicle's frame, which the mount is in."
    )


class ScanSettings(Settings):
    fused: bool = Field(
        default=False, description="The detector and the edge mapper take the fused scan."
    )
    compensate_motion: bool = Field(
        default=False, description="Deskew Cartesian images and detections, by odometry."
    )
    frames: FrameSettings = FrameSettings()
    radar: SensorSettings = SensorSettings()
    mount: MountSettings = MountSettings()
    network: NetworkSettings = NetworkSettings()
    despeckler: DespecklerSettings = DespecklerSettings()
    edges: EdgeSettings = EdgeSettings()
    cartesian: CartesianSettings = CartesianSettings()
    detector: DetectorSettings = DetectorSettings()
    map: MapSettings = MapSettings()
