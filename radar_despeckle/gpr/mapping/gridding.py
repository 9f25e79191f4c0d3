"""Resamples swaths into any window of the map.

A cell's value depends only on where the cell is, never on the window that asked for it. So tiles
meet without seams, and a tile can be drawn with a margin for a filter that needs neighbours.

A single channel's swath has one column. It is drawn out to its `half_width`, but beyond its
`column_step` only between two lines, so the ground outside a grid stays empty.
"""

import math
from collections.abc import Iterable

import numba
import numpy as np

from radar_despeckle.gpr.swath import Swath, Window

OVERLAP = 1.01
"""A line is drawn this many times as far as its neighbour, so that no cell falls between them."""
_ALL_SIDES = 0xFF  # a bit for each eighth of the compass


def spacing_of(swath: Swath) -> float:
    """Metres between its channels, or from its one channel to the next line."""
    if swath.values.shape[1] > 1:
        return swath.column_step
    return max(swath.column_step, swath.half_width) / OVERLAP - 1e-6


def render(swaths: Iterable[Swath], window: Window, slices: range) -> np.ndarray:
    """Slice x row x column: bilinear, blended where swaths overlap and NaN where there is none."""
    sums = np.zeros((window.rows, window.columns, len(slices)), np.float32)
    weights = np.zeros(sums.shape[:2], np.float32)
    sides = np.zeros(sums.shape[:2], np.uint8)  # those from which a swath reaches the cell
    for swath in swaths:
        _paint(
            window.to_cells(swath.position),
            np.exp(-1j * (swath.heading - window.angle)),
            np.require(swath.values[..., slices.start : slices.stop], np.float32, ["C", "W"]),
            swath.column_step / window.cell,
            swath.half_width / window.cell,
            sums,
            weights,
            sides,
        )
    image = np.empty((len(slices), window.rows, window.columns), np.float32)
    _normalise(sums, weights, sides, image)
    return image


@numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _paint(
    centres: np.ndarray,
    forwards: np.ndarray,
    values: np.ndarray,
    column_step: float,
    half_width: float,
    sums: np.ndarray,
    weights: np.ndarray,
    sides: np.ndarray,
) -> None:
    """Add the strip between each two scans to the cells in it. Places are column + 1j * row."""
    rows, columns, slices = sums.shape
    last_column = values.shape[1] - 1
    corners = np.empty(4, np.complex128)
    for scan in range(len(centres) - 1):
        here, there = centres[scan], centres[scan + 1]
        corners[0] = here - 1j * forwards[scan] * half_width
        corners[1] = here + 1j * forwards[scan] * half_width
        corners[2] = there + 1j * forwards[scan + 1] * half_width
        corners[3] = there - 1j * forwards[scan + 1] * half_width
        if corners.real.max() < -1 or corners.real.min() > columns:
            continue
        octant = round(math.atan2(forwards[scan].imag, forwards[scan].real) * 4 / math.pi) % 8
        top, bottom = math.floor(corners.imag.min()), math.ceil(corners.imag.max())
        for row in range(max(top, 0), min(bottom + 1, rows)):
            left, right = _crossing(corners, row)
            for column in range(max(left, 0), min(right + 1, columns)):
                # The cell as each scan sees it: ahead + 1j * to the right.
                first = (complex(column, row) - here) * forwards[scan].conjugate()
                second = (complex(column, row) - there) * forwards[scan + 1].conjugate()
                if (first.real >= 0) == (second.real >= 0):
                    continue
                along = first.real / (first.real - second.real)
                aside = first.imag + along * (second.imag - first.imag)
                weight = 1 - abs(aside) / half_width
                if weight <= 0:
                    continue
                place = min(max(aside / column_step + last_column / 2, 0), last_column)
                near = int(place)
                far, across = min(near + 1, last_column), place - near
                a = np.float32(weight * (1 - along) * (1 - across))
                b = np.float32(weight * (1 - along) * across)
                c = np.float32(weight * along * (1 - across))
                d = np.float32(weight * along * across)
                weights[row, column] += weight
                if last_column or abs(aside) <= column_step:
                    sides[row, column] = _ALL_SIDES
                else:
                    sides[row, column] |= 1 << (octant + 4 * (aside < 0)) % 8
                for k in range(slices):
                    sums[row, column, k] += (
                        a * values[scan, near, k]
                        + b * values[scan, far, k]
                        + c * values[scan + 1, near, k]
                        + d * values[scan + 1, far, k]
                    )


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _crossing(corners: np.ndarray, row: int) -> tuple[int, int]:
    """The first and last column at which a row may lie inside the outline."""
    left, right = 1e9, -1e9
    for index in range(4):
        start, end = corners[index - 1], corners[index]
        if min(start.imag, end.imag) - 1e-6 <= row <= max(start.imag, end.imag) + 1e-6:
            if abs(end.imag - start.imag) < 1e-3:
                left, right = min(left, start.real, end.real), max(right, start.real, end.real)
            else:
                at = start.real + (row - start.imag) / (end - start).imag * (end - start).real
                left, right = min(left, at), max(right, at)
    return math.floor(left), math.ceil(right)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _normalise(sums: np.ndarray, weights: np.ndarray, sides: np.ndarray, image: np.ndarray) -> None:
    for row in range(sums.shape[0]):
        twice = sides[row].astype(np.int32) * 0x101  # so that a shift turns the compass
        covered = np.flatnonzero(sides[row] & (twice >> 3 | twice >> 4 | twice >> 5))
        for k in range(sums.shape[2]):
            image[k, row] = np.nan
            for column in covered:
                image[k, row, column] = sums[row, column, k] / weights[row, column]
