"""Resamples even spokes to what a radar that stood still at the scan's stamp would have measured.

Motion shifts a cell by nearly a + b / range. So the shift is solved at a few ranges, spread by that
law to every few bins, and from there by a straight line.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist, measured_at, radians_per_turn
from radar_despeckle.navtech.pieces import pieces
from radar_despeckle.navtech.scan import Scan

MAX_BRIDGED_SPOKES = 3  # a longer gap stays black
_STRIDE = 8  # bins from knot to knot
_GROWTH = 1.6  # from each range at which the shift is solved to the next
_UNSEEN = np.float32(-1e6)  # a shift that leads off any scan


class _Knots(NamedTuple):
    """One for each `_STRIDE` bins, and one to spare at each end."""

    bins: np.ndarray  # fractional
    solved: np.ndarray  # metres: the few ranges at which the shift is solved
    share: np.ndarray  # how far each knot is on the way from one of those to the next
    inner: np.ndarray  # and from which

    def spread(self, shifts: np.ndarray, knots: slice) -> np.ndarray:
        """From a row for each solved range to a row for each of these knots."""
        rows = (shifts[1:] - shifts[:-1])[self.inner[knots]]
        rows *= self.share[knots]
        rows += shifts[self.inner[knots]]
        return rows


def deskewed(spokes: np.ndarray, scan: Scan, bearings: np.ndarray, twist: Twist) -> np.ndarray:
    """A row for each of `bearings`, from where the moving radar measured it among the `spokes`."""
    count, bins = spokes.shape
    knots = _knots(bins, scan.bin_size, scan.first_range)
    further, seen_at = _shifts(scan, knots.solved, bearings.astype(np.float32), twist)
    overlap = count // 2 + 1
    rows = seen_at * count + (overlap - 0.5)
    travel = math.hypot(twist.forward, twist.left) * (abs(scan.start) + scan.period)
    reach = math.ceil(travel / scan.bin_size) + 2

    still = np.empty((len(bearings), bins), spokes.dtype)
    for ring in pieces(bins, len(bearings), _STRIDE):
        first = max(ring.start - reach, 0)
        source = spokes[:, first : ring.stop + reach]
        source = cv2.copyMakeBorder(source, overlap, overlap, 0, 0, cv2.BORDER_WRAP)
        own = slice(ring.start // _STRIDE, ring.stop // _STRIDE + 3)
        columns = knots.spread(further, own)
        columns += knots.bins[own] - first
        # Range runs down these tables, because OpenCV stretches rows far quicker than columns.
        x, y = (
            cv2.resize(table, None, fx=1, fy=_STRIDE)[_STRIDE : _STRIDE + ring.stop - ring.start]
            for table in (columns, knots.spread(rows, own))
        )
        cv2.transpose(cv2.remap(source, x, y, cv2.INTER_LINEAR), still[:, ring])
    return still


def _shifts(
    scan: Scan, ranges: np.ndarray, bearings: np.ndarray, twist: Twist
) -> tuple[np.ndarray, np.ndarray]:
    """Ranges x bearings: how many bins further out each point was measured, and at what bearing."""
    angle = bearings * radians_per_turn(scan)
    x, y = ranges * np.cos(angle), ranges * np.sin(angle)
    measured, seen_at, unswept = measured_at(scan, x, y, twist)
    further = (measured - ranges) / scan.bin_size
    further[unswept > MAX_BRIDGED_SPOKES / len(scan.bearings)] = _UNSEEN
    return further, seen_at - np.rint(seen_at - bearings)  # within half a turn, so smooth in range


@lru_cache(maxsize=4)
def _knots(bins: int, bin_size: float, first_range: float) -> _Knots:
    numbers = (np.arange(-1, bins // _STRIDE + 2) + 0.5) * _STRIDE - 0.5
    ranges = np.maximum(first_range + numbers * bin_size, _STRIDE / 2 * bin_size)
    _, firsts = np.unique(np.floor(np.log(ranges) / np.log(_GROWTH)), return_index=True)
    solved = np.append(ranges[firsts], ranges[-1] + bin_size)
    inner = np.searchsorted(solved, ranges, "right") - 1
    share = (1 / ranges - 1 / solved[inner]) / np.diff(1 / solved)[inner]
    columns = [values.astype(np.float32)[:, None] for values in (numbers, solved, share)]
    return _Knots._make([*columns, inner])
