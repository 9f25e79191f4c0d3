"""Gathers what each scan says about the cells round the radar."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.occupancy.evidence import SURELY_FREE, SURELY_OCCUPIED, Evidence
from radar_despeckle.navtech.occupancy.tiles import Tiles, Window
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import MountSettings, ScanSettings, SensorSettings
from radar_despeckle.navtech.stages.detector import Detector, Peaks

UNKNOWN, FREE, OCCUPIED = -1, 0, 100
MAX_CELLS = 2**31  # in the rectangle round a whole drive

_SCORES = np.arange(256, dtype=np.uint8).view(np.int8)
_STATES = np.select(
    [_SCORES >= SURELY_OCCUPIED, _SCORES <= SURELY_FREE], [OCCUPIED, FREE], UNKNOWN
).astype(np.int8)


class Occupancy(NamedTuple):
    """As in an OccupancyGrid, in the odometry frame."""

    cells: np.ndarray  # int8; row 0 is at the lowest y, and column 0 at the lowest x
    resolution: float  # metres a cell
    origin_x: float  # the outer corner of cell (0, 0)
    origin_y: float


class OccupancyMap:
    """Takes the fused scans of one drive in order. Only with `keep_all` does its memory grow."""

    def __init__(self, settings: ScanSettings, keep_all: bool = False) -> None:
        self._settings, self._keep_all = settings.map, keep_all
        # The evidence is weighed for the default detector, whatever makes the point cloud.
        self.detector = Detector(
            **settings.only(SensorSettings, MountSettings), footprint=settings.detector.footprint
        )
        self._tiles = Tiles()
        self._window = self._window_at(Pose())
        self._drawn: Window | None = None

    def update(self, scan: Scan, estimate: Estimate, peaks: Peaks | None = None) -> None:
        """Nothing is drawn while odometry is not tracking, or from a blank scan.

        `peaks` are what `detector` finds in the scan, if the caller has that already.
        """
        if not estimate.tracking or scan.uniform:
            return
        if not np.isfinite(estimate.pose).all():
            raise RadarError(f"odometry's pose {tuple(estimate.pose)} is not finite")
        window, resolution = self._window_at(estimate.pose), self._settings.map_resolution
        peaks = peaks or self.detector.peaks(scan)
        if self._keep_all:
            self._drawn = _within_limit(window.joined(self._drawn or window), resolution)
        self._window = window
        seen = Evidence.of(peaks, estimate, window, resolution)
        self._tiles.write(window, seen.added_to(self._tiles.read(window)))
        if not self._keep_all:
            self._tiles.keep_only(window)

    def around(self) -> Occupancy:
        """The square of `map_size` round the radar."""
        return self._occupancy(self._window)

    def whole(self) -> Occupancy:
        """Every square of the drive so far."""
        if not self._keep_all:
            raise RadarError("the whole map is kept only with keep_all")
        return self._occupancy(self._drawn or self._window)

    def _window_at(self, pose: Pose) -> Window:
        resolution, side = self._settings.map_resolution, self._settings.cells_a_side
        row, column = (math.floor(metres / resolution) - side // 2 for metres in (pose.y, pose.x))
        return Window(row, column, side, side)

    def _occupancy(self, window: Window) -> Occupancy:
        cells, resolution = self._tiles.read(window), self._settings.map_resolution
        cv2.LUT(cells.view(np.uint8), _STATES, dst=cells)
        return Occupancy(cells, resolution, window.column * resolution, window.row * resolution)


def _within_limit(window: Window, resolution: float) -> Window:
    if window.height * window.width > MAX_CELLS:
        x, y = (cells * resolution / 1000 for cells in (window.width, window.height))
        raise RadarError(
            f"the map would span {x:.1f} x {y:.1f} km, which is over {MAX_CELLS:,} cells of "
            f"{resolution:g} m; raise map_resolution"
        )
    return window
