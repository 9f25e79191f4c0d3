"""Evenly spaced polar scans to bird's-eye images: forward is up, and the radar is the centre."""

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
    table = _remap_table(scan.counts.shape, scan.bin_size, scan.first_range, scan.clockwise, grid)
    wrapped = cv2.copyMakeBorder(scan.counts, 0, 0, 1, 1, cv2.BORDER_WRAP)
    return cv2.remap(wrapped, *table, cv2.INTER_LINEAR)


@lru_cache(maxsize=4)
def _remap_table(
    shape: tuple[int, int], bin_size: float, first_range: float, clockwise: bool, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    bins, spokes = shape
    offsets = (np.arange(grid.size, dtype=np.float32) - (grid.size - 1) / 2) * grid.resolution
    forward, sideways = -offsets[:, None], offsets if clockwise else -offsets
    ranges = np.hypot(forward, sideways)
    rows = (ranges - first_range) / bin_size
    outside = (ranges < grid.min_range) | (rows < -0.501) | (rows > bins - 0.5)
    rows.clip(0, bins - 1, out=rows)[outside] = -2
    # Spoke j is centred on j + 0.5, and sits in column j + 1 of the wrapped scan.
    columns = np.arctan2(sideways, forward) / (2 * np.pi) % 1 * spokes + 0.5
    return columns, rows
