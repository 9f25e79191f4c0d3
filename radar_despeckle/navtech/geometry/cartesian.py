"""Evenly spaced spokes to bird's-eye images: forward is up, and the radar is the centre.

The four quadrants mirror each other, so one table and one remap draw them all, as four channels:
front right, back right, back left and front left.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.pieces import pieces


class Grid(NamedTuple):
    size: int  # pixels a side
    resolution: float  # metres a pixel
    min_range: float


class Geometry(NamedTuple):
    """All that a remap table depends on."""

    spokes: int
    bins: int
    bin_size: float
    first_range: float
    grid: Grid


def quarters_of(spokes: np.ndarray, clockwise: bool) -> np.ndarray:
    """Each quarter turn as a channel, its rows running from the fore-and-aft line to abeam."""
    count = len(spokes)
    steps = np.arange(-1, count // 4 + 2)  # with a spoke to spare at each end
    orders = [steps, count // 2 - 1 - steps, count // 2 + steps, -1 - steps]
    orders = orders if clockwise else orders[::-1]
    quarters = np.empty((len(steps), spokes.shape[1], 4), spokes.dtype)
    for rows in pieces(len(steps), 4 * spokes.shape[1]):
        cv2.merge([spokes[order[rows] % count] for order in orders], quarters[rows])
    return quarters


def draw(quarters: np.ndarray, geometry: Geometry) -> np.ndarray:
    x, y = remap_table(geometry)
    size, half = geometry.grid.size, len(x)
    image = np.empty((size, size), quarters.dtype)
    for band in pieces(half, half):
        quadrants = cv2.remap(quarters, x[band], y[band], cv2.INTER_LINEAR)
        front_right, back_right, back_left, front_left = cv2.split(quadrants)
        front, back = image[band], image[size - band.stop : size - band.start]
        front[:, -half:] = front_right
        cv2.flip(back_right, 0, back[:, -half:])
        cv2.flip(back_left, -1, back[:, :half])
        cv2.flip(front_left, 1, front[:, :half])
    return image


@lru_cache(maxsize=4)
def remap_table(geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The column and row in the quarters of each pixel of the front right quadrant, which has the
    middle row and column if the size is odd."""
    spokes, bins, bin_size, first_range, (size, resolution, min_range) = geometry
    right = (np.arange(size // 2, size, dtype=np.float32) - (size - 1) / 2) * resolution
    forward = right[::-1, None]
    ranges = np.hypot(forward, right)
    columns = (ranges - first_range) / bin_size
    outside = (ranges < min_range) | (columns < -0.501) | (columns > bins - 0.5)
    columns.clip(0, bins - 1, out=columns)[outside] = -2
    # Spoke j is centred on j + 0.5, and sits in row j + 1 of its quarter.
    return columns, np.arctan2(right, forward) * (spokes / (2 * np.pi)) + 0.5
