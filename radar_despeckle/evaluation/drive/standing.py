"""While the radar stands, the mean of the scans that no method sees is a real clean image."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from radar_despeckle.evaluation.drive.views import LIT, View, above_floor, scored_cells, working
from radar_despeckle.navtech.scan import Scan

FEWEST_SCANS, _MOST_SCANS = 24, 64
_MOST_METRES, _MOST_YAW = 0.2, math.radians(2)  # bearings jitter by a spoke or so
_MOST_CHANGE = 4  # counts by which a calm cell varies, once blurred
_STREAK_BINS, _STREAK = 129, 6  # a streak keeps three quarters of so many bins so many counts up


class Standstills:
    """Keeps the first scans of the longest standstill so far."""

    def __init__(self) -> None:
        self._longest: list[View] = []
        self._current: list[View] = []

    def add(self, view: View) -> None:
        if not (self._current and _same_spot(view, self._current[0])):
            self._current = []
        if view.estimate.tracking and len(self._current) < _MOST_SCANS:
            self._current.append(view)
        self._longest = max(self._longest, self._current, key=len)

    def longest(self) -> list[Scan]:
        """Without the ends, in which the vehicle may be creeping."""
        return [view.raw for view in self._longest[2:-2]]


def _same_spot(view: View, first: View) -> bool:
    return (
        view.estimate.tracking
        and view.raw.counts.shape == first.raw.counts.shape
        and view.metres_from(first) < _MOST_METRES
        and abs(view.estimate.pose.yaw - first.estimate.pose.yaw) < _MOST_YAW
    )


class CleanImage:
    """The mean of every second scan of a standstill. Methods get the others, which are `given`."""

    def __init__(self, scans: Sequence[Scan]) -> None:
        self.given = scans[::2]
        counts = [working(scan).counts for scan in scans]
        self._clean = np.mean(counts[1::2], 0)
        mean = replace(working(scans[0]), counts=self._clean)
        height = above_floor(self._clean, mean)
        steady = np.std([cv2.GaussianBlur(c, (0, 0), 1.5) for c in counts], 0) < _MOST_CHANGE
        streak = cv2.blur((height >= _STREAK).astype(np.float32), (1, _STREAK_BINS)) > 0.75
        calm = scored_cells(mean) & steady & ~streak
        self._cells = {"still_error": calm, "object_error": calm & (height > LIT)}

    def squared_errors(self, result: np.ndarray) -> dict[str, np.ndarray]:
        squares = np.square(result - self._clean)
        return {figure: squares[cells] for figure, cells in self._cells.items()}
