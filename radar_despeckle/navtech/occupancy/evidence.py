"""What one scan says about each cell of the map, and how that adds up.

A cell's score is a log-odds in whole steps: above 0 for occupied, and below 0 for free.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.measures import COUNT, floor_of
from radar_despeckle.navtech.occupancy.tiles import Window
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.navtech.pieces import pieces
from radar_despeckle.navtech.stages.detector import Peaks
from radar_despeckle.navtech.stages.free_space import first_obstacles
from radar_despeckle.navtech.stages.surfaces import NEAR, WALL

SURELY_FREE, SURELY_OCCUPIED = -6, 16

_HIT, _MISS, _FADE = 4, 3, 2
_LEAST, _MOST = -12, 40  # what parks shows after 7 scans, and what leaves goes after 9
_FLANK = 6 * COUNT  # below a cell beside it, at which a peak is only the beam's blur
_LIT = 20 * COUNT  # above the floor
_AROUND = np.ones((3, 3), np.uint8)


class Evidence(NamedTuple):
    """Masks of a window's cells."""

    hit: np.ndarray  # at or beside a detection
    sharp_hit: np.ndarray  # the same, near enough for the beam to be narrow
    bright: np.ndarray  # in view and not dark, such as a wall along the beam
    free: np.ndarray  # before the first detection
    in_view: np.ndarray  # before the first wall: a radar sees past kerbs, posts and hedges

    @classmethod
    def of(cls, peaks: Peaks, estimate: Estimate, window: Window, resolution: float) -> "Evidence":
        scan, pose, twist = peaks.scan, estimate.pose, estimate.twist
        shape = window.height, window.width

        def cells(places: np.ndarray) -> np.ndarray:
            """Rows of column and row, for places in the radar's frame."""
            at = (complex(pose.x, pose.y) + places * np.exp(1j * pose.yaw)) / resolution
            return np.floor([at.real - window.column, at.imag - window.row]).astype(np.int32).T

        def marked(groups: Iterable[np.ndarray]) -> np.ndarray:
            mask = np.zeros(shape, np.uint8)
            for found in map(cells, groups):
                columns, rows = found[((found >= 0) & (found < shape[::-1])).all(1)].T
                mask[rows, columns] = 1
            return cv2.dilate(mask, _AROUND) > 0

        def before(obstacles: Peaks) -> np.ndarray:
            seen = first_obstacles(obstacles, twist)
            ranges = np.nan_to_num(seen.ranges, posinf=seen.range_max)
            # A few beams through a wall are no way in, and a post casts no shadow.
            ranges = np.sort(ranges.take(np.c_[: len(ranges)] + np.r_[-3:4], mode="wrap"))[:, 3]
            angles = seen.angle_min + np.arange(len(ranges)) * seen.angle_increment
            outline = np.ascontiguousarray(cells(ranges * np.exp(1j * angles)))
            return cv2.fillPoly(np.zeros(shape, np.uint8), [outline], 1) > 0

        floor = floor_of(scan)
        walls = peaks.where(peaks.counts > floor / COUNT + WALL)
        spokes = (peaks.spokes + np.c_[[-2, -1, 1, 2]]) % len(scan.bearings)
        beside = scan.counts[peaks.bins, spokes]
        cores = peaks.where(scan.counts[peaks.bins, peaks.spokes] > beside.max(0) - _FLANK)
        places = np.concatenate([cores.located(twist, side) for side in (-0.3, 0.3)])
        return cls(
            marked([places]),
            marked([places[abs(places) < NEAR]]),
            marked(lit.located(twist) for lit in _lit_before(walls, floor + _LIT)),
            before(peaks),
            before(walls),
        )

    def added_to(self, scores: np.ndarray) -> np.ndarray:
        """Out of view, what is occupied stays, but what was only glimpsed fades."""
        positive = scores > 0
        missed = ~self.hit & ~(self.bright & positive)
        cleared = missed & (self.free | self.in_view & positive)
        faded = missed & ~cleared & positive & (scores < SURELY_OCCUPIED)
        # From afar a wall spills into the road, so it takes longer to overturn what was seen free.
        firm = self.sharp_hit | self.hit & (scores >= 0)
        step = (
            firm * np.int8(_HIT - 1) + self.hit - cleared * np.int8(_MISS) - faded * np.int8(_FADE)
        )
        return (scores + step).clip(_LEAST, _MOST)


def _lit_before(walls: Peaks, level: float) -> Iterator[Peaks]:
    """The cells above `level` that are nearer than their spoke's first wall, some at a time."""
    scan, (bins, spokes) = walls.scan, walls.scan.counts.shape
    first_wall = np.full(spokes, bins)
    np.minimum.at(first_wall, walls.spokes, walls.bins)
    for ring in pieces(bins, spokes):
        lit = (scan.counts[ring] > level) & (np.c_[ring] < first_wall)
        yield Peaks(scan, *np.divmod(np.flatnonzero(lit) + ring.start * spokes, spokes))
