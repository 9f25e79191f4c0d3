"""Evenly spaced polar scans to bird's-eye images: forward is up, and the radar is the centre.

The four quadrants mirror each other, so one table and one remap draw them all, as four channels.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.scan import Scan


class Grid(NamedTuple):
    size: int  # pixels a side
    resolution: float  # metres a pixel
    min_range: float


def to_cartesian(scan: Scan, grid: Grid) -> np.ndarray:
    """`scan` has an even number of evenly spaced spokes."""
    table = _remap_table(scan.counts.shape, scan.bin_size, scan.first_range, grid)
    quadrants = cv2.split(cv2.remap(_quarters(scan), *table, cv2.INTER_LINEAR))
    front_right, back_right, back_left, front_left = (
        quadrants if scan.clockwise else quadrants[::-1]
    )
    image, half = np.empty((grid.size, grid.size), scan.counts.dtype), len(front_right)
    image[:half, -half:] = front_right
    cv2.flip(back_right, 0, image[-half:, -half:])
    cv2.flip(back_left, -1, image[-half:, :half])
    cv2.flip(front_left, 1, image[:half, :half])
    return image


def _quarters(scan: Scan) -> np.ndarray:
    """Each quarter turn as a channel, its spokes running from the fore-and-aft line to abeam."""
    bins, spokes = scan.counts.shape
    steps = np.arange(-1, spokes // 4 + 2)  # with a spoke to spare at each end
    order = np.column_stack([steps, spokes // 2 - 1 - steps, spokes // 2 + steps, -1 - steps])
    return scan.counts.take(order.ravel() % spokes, axis=1).reshape(bins, -1, 4)


@lru_cache(maxsize=4)
def _remap_table(
    shape: tuple[int, int], bin_size: float, first_range: float, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """For the front right quadrant, with the middle row and column if the size is odd."""
    bins, spokes = shape
    right = (
        np.arange(grid.size // 2, grid.size, dtype=np.float32) - (grid.size - 1) / 2
    ) * grid.resolution
    forward = right[::-1, None]
    ranges = np.hypot(forward, right)
    rows = (ranges - first_range) / bin_size
    outside = (ranges < grid.min_range) | (rows < -0.501) | (rows > bins - 0.5)
    rows.clip(0, bins - 1, out=rows)[outside] = -2
    # Spoke j is centred on j + 0.5, and sits in column j + 1 of its quarter.
    return np.arctan2(right, forward) * (spokes / (2 * np.pi)) + 0.5, rows
