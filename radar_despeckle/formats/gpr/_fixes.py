"""Gathering GNSS fixes from any file, and counting the ones that cannot be positions."""

import math
import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from radar_despeckle.formats.gpr._scan_numbers import RestartedFixes, find_restarts
from radar_despeckle.formats.gpr._traces import MAX_SCANS
from radar_despeckle.gpr.line import UNKNOWN_QUALITY, Fixes

CORRUPT = "corrupt"
NO_FIX = "no fix"
NO_POSITION = "no position"
DAY = 86_400.0


class LoggedFix(NamedTuple):
    """One row of `Fixes`, as a file gives it."""

    scan: int
    latitude: float
    longitude: float
    height: float = math.nan
    quality: int = UNKNOWN_QUALITY
    time: float = math.nan
    accuracy: float = math.nan
    hdop: float = math.nan


class FixLog:
    def __init__(self) -> None:
        self.kept: list[LoggedFix] = []
        self.rejected: Counter[str] = Counter()
        self._numbers: list[int] = []  # every scan that the log names, in its order
        self._entries: list[int] = []  # the place among them of each fix kept

    def count(self, scan: int) -> None:
        """The log has reached this scan, with a fix or without."""
        if 0 <= scan < MAX_SCANS and self._numbers[-1:] != [scan]:
            self._numbers.append(scan)

    def add(self, fix: LoggedFix) -> None:
        self.count(fix.scan)
        on_earth = abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180
        if not (on_earth and 0 <= fix.scan < MAX_SCANS and UNKNOWN_QUALITY <= fix.quality <= 9):
            self.rejected[CORRUPT] += 1
        elif fix.quality == 0 or fix.latitude == fix.longitude == 0:
            self.rejected[NO_FIX] += 1
        else:
            self.kept.append(fix)
            self._entries.append(len(self._numbers) - 1)

    def fields(self) -> dict[str, Any]:
        """The `fixes` and `rejected` of a `Line`."""
        numbers = np.array(self._numbers, np.int64)
        restarts = find_restarts(numbers)
        part = np.searchsorted(restarts, self._entries, side="right")
        rows = np.array(self.kept, np.float64).reshape(-1, len(LoggedFix._fields))
        order = np.lexsort((rows[:, 0], part))
        columns = dict(zip(LoggedFix._fields, rows[order].T.copy(), strict=True))
        timed = np.isfinite(columns["time"])
        columns["time"][timed] = np.unwrap(columns["time"][timed], period=DAY)  # past midnight
        for name in ("scan", "quality"):
            columns[name] = columns[name].astype(np.int64)
        fixes = Fixes(**columns)
        if restarts:
            fixes = RestartedFixes(**columns, part=part[order], numbers=np.split(numbers, restarts))
        return {"fixes": fixes, "rejected": dict(self.rejected)}


def parse_clock(text: str) -> float:
    """Seconds since midnight of hh:mm:ss, whose fraction follows a point, comma or colon."""
    found = re.search(r"(\d\d?):(\d\d):(\d\d)(?:[.,:](\d+))?", text, re.ASCII)
    if not found:
        return math.nan
    return int(found[1]) * 3600 + int(found[2]) * 60 + float(f"{found[3]}.{found[4] or 0}")
