from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.cartesian import Geometry, Grid, draw, quarters_of
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.geometry.rectify import even_spokes
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.stages.network_settings import NetworkSettings
from radar_despeckle.pixels import as_grey

MAX_SIZE, MAX_AUTOMATIC_SIZE = 5760, 4096


class RangeSettings(SensorSettings):
    min_range: float = Field(
        default=0.0, ge=0, le=10_000, description="Metres round the radar to leave out."
    )


class CartesianSettings(RangeSettings):
    cartesian_size: int = Field(
        default=0, ge=0, le=MAX_SIZE, description="Pixels a side. 0 covers the whole range."
    )
    cartesian_resolution: float = Field(
        default=0.0,
        ge=0,
        le=100,
        description="Metres a pixel. 0 fits the whole range into the size, or is one working bin.",
    )


class PolarToCartesian:
    """A polar scan as a square bird's-eye image of the same pixel type, with forward up.

    Takes the keywords of `CartesianSettings`. Only a `device` other than `cpu` imports torch.
    """

    def __init__(self, sensor: str = "radiate", device: str = "cpu", **settings: Any) -> None:
        self.settings = CartesianSettings.of(sensor=sensor, **settings)
        self.sensor = Sensor(self.settings)
        if not self.sensor.is_polar:
            raise RadarError("sensor image has no polar geometry to convert")
        self._draw: Callable[[np.ndarray, Geometry], np.ndarray] = draw
        if device != "cpu":
            from radar_despeckle.navtech.geometry.device_remap import remap_on

            self._draw = remap_on(NetworkSettings(device=str(device)).device)

    def __call__(
        self, image: np.ndarray, twist: Sequence[float] = Twist(), stamp: int | None = None
    ) -> np.ndarray:
        """`twist` is the radar's (forward, left, yaw rate); the scan is deskewed to its `stamp`."""
        return self.process(self.sensor.unpack(image, stamp), twist)

    def process(self, scan: Scan, twist: Sequence[float] = Twist()) -> np.ndarray:
        """The result for a scan that is already unpacked."""
        grid = self._grid(scan)
        bins_a_pixel = int(grid.resolution / scan.bin_size + 1e-6)
        scan = scan.coarsened(min(max(bins_a_pixel, 1), len(scan.counts)))
        spokes = even_spokes(scan, Twist(*twist).checked())
        geometry = Geometry(len(spokes), len(scan.counts), scan.bin_size, scan.first_range, grid)
        cartesian = self._draw(quarters_of(spokes, scan.clockwise), geometry)
        return cartesian.astype(scan.storage.image.dtype, copy=False)

    def grid(self, image: np.ndarray) -> Grid:
        """The size and the metres a pixel of the image that this scan becomes."""
        return self._grid(self.sensor.unpack(image))

    def _grid(self, scan: Scan) -> Grid:
        scan.require_geometry()
        size, resolution = self.settings.cartesian_size, self.settings.cartesian_resolution
        diameter = 2 * max(scan.max_range, scan.bin_size)
        if size and not resolution:
            resolution = diameter / size
        elif not resolution:
            resolution = max(scan.bin_size * scan.oversampling, diameter / MAX_AUTOMATIC_SIZE)
        if not size and diameter > (MAX_SIZE + 0.5) * resolution:
            raise RadarError(
                f"{diameter:.0f} m at {resolution} m a pixel is past the limit of {MAX_SIZE} "
                "pixels a side: set cartesian_size to crop it"
            )
        size = size or max(round(diameter / resolution), 1)
        return Grid(size, resolution, self.settings.min_range)


class _Unconverted:
    def __call__(self, image: np.ndarray, twist: Sequence[float], stamp: int | None) -> np.ndarray:
        return as_grey(image)

    def process(self, scan: Scan, twist: Sequence[float]) -> np.ndarray:
        return scan.storage.image


def cartesian_view(**settings: Any) -> PolarToCartesian | _Unconverted:
    """`PolarToCartesian`, or for the sensor `image`, which is Cartesian already, no conversion."""
    return _Unconverted() if settings["sensor"] == "image" else PolarToCartesian(**settings)
