from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.cartesian import Geometry, Grid, draw, quarters_of
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.geometry.rectify import even_spokes
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import (
    MAX_CARTESIAN_SIZE,
    CartesianSettings,
    NetworkSettings,
    SensorSettings,
)
from radar_despeckle.navtech.stages.stage import Stage

MAX_AUTOMATIC_SIZE = 4096


class PolarToCartesian(Stage):
    """A polar scan as a square bird's-eye image of the same pixel type, with forward up.

    Only a `device` other than `cpu` imports torch.
    """

    GROUPS = SensorSettings, CartesianSettings

    def __init__(self, sensor: str = "radiate", device: str = "cpu", **settings: Any) -> None:
        super().__init__(sensor, **settings)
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
        grid = self.grid_of(scan)
        cartesian = self._draw(*_quarters(scan, grid, Twist(*twist).checked()))
        return cartesian.astype(scan.storage.image.dtype, copy=False)

    def grid(self, image: np.ndarray) -> Grid:
        """The size and the metres a pixel of the image that this scan becomes."""
        return self.grid_of(self.sensor.unpack(image))

    def grid_of(self, scan: Scan) -> Grid:
        scan.require_geometry()
        settings = self.settings.cartesian
        size, resolution = settings.cartesian_size, settings.cartesian_resolution
        diameter = 2 * max(scan.max_range, scan.bin_size)
        if size and not resolution:
            resolution = diameter / size
        elif not resolution:
            resolution = max(scan.bin_size * scan.oversampling, diameter / MAX_AUTOMATIC_SIZE)
        if not size and diameter > (MAX_CARTESIAN_SIZE + 0.5) * resolution:
            raise RadarError(
                f"{diameter:.0f} m at {resolution} m a pixel is past the limit of "
                f"{MAX_CARTESIAN_SIZE} pixels a side: set cartesian_size to crop it"
            )
        size = size or max(round(diameter / resolution), 1)
        return Grid(size, resolution, settings.min_range)


def _quarters(scan: Scan, grid: Grid, twist: Twist) -> tuple[np.ndarray, Geometry]:
    """What is drawn, with bins that are no finer than the pixels need."""
    bins_a_pixel = int(grid.resolution / scan.bin_size + 1e-6)
    scan = scan.coarsened(min(max(bins_a_pixel, 1), len(scan.counts)))
    spokes, clockwise = even_spokes(scan, twist), scan.clockwise
    geometry = Geometry(len(spokes), len(scan.counts), scan.bin_size, scan.first_range, grid)
    del scan  # a large one's coarse copy would add to the peak
    return quarters_of(spokes, clockwise), geometry
