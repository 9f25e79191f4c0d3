"""Gathers what each scan says about the cells round the radar."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.occupancy.tiles import Tiles, Window
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.navtech.stages.free_space import FreeSpace

UNKNOWN, FREE, OCCUPIED = -1, 0, 100
MAX_CELLS = 2**31  # in the rectangle round a whole drive

_SCORES = np.arange(256, dtype=np.uint8).view(np.int8)
_STATES = np.select([_SCORES >= 12, _SCORES < 0], [OCCUPIED, FREE], UNKNOWN).astype(np.int8)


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
        self._free_space = FreeSpace(**settings.only(*FreeSpace.GROUPS))
        self._tiles = Tiles()
        self._window = self._window_at(Pose())
        self._drawn: Window | None = None

    def update(self, scan: Scan, estimate: Estimate) -> None:
        """Nothing is drawn while odometry is not tracking."""
        if not estimate.tracking:
            return
        pose, seen = estimate.pose, self._free_space.process(scan, estimate.twist)
        self._window = window = self._window_at(pose)
        self._drawn = window.joined(self._drawn or window)
        angles = pose.yaw + seen.angle_min + np.arange(len(seen.ranges)) * seen.angle_increment
        ranges = np.nan_to_num(seen.ranges, posinf=seen.range_max)
        ends = (
            complex(pose.x, pose.y) + ranges * np.exp(1j * angles)
        ) / self._settings.map_resolution
        corners = np.c_[ends.real - window.column, ends.imag - window.row].astype(np.int32)
        step = cv2.fillPoly(np.zeros(window[2:], np.int8), [corners], -2)
        for corner in corners[np.isfinite(seen.ranges)].tolist():
            cv2.circle(step, corner, 1, 4, -1)
        self._tiles.write(window, (self._tiles.read(window) + step).clip(-12, 40))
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
