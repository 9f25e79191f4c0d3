"""Gathering GNSS fixes from any file, and counting the ones that cannot be positions."""

import math
import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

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

    def add(self, fix: LoggedFix) -> None:
        on_earth = abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180
        if not (on_earth and 0 <= fix.scan < MAX_SCANS and UNKNOWN_QUALITY <= fix.quality <= 9):
            self.rejected[CORRUPT] += 1
        elif fix.quality == 0 or fix.latitude == fix.longitude == 0:
            self.rejected[NO_FIX] += 1
        else:
            self.kept.append(fix)

    def fields(self) -> dict[str, Any]:
        """The `fixes` and `rejected` of a `Line`."""
        rows = np.array(sorted(self.kept, key=lambda fix: fix.scan), np.float64)
        columns = dict(
            zip(LoggedFix._fields, rows.reshape(-1, len(LoggedFix._fields)).T.copy(), strict=True)
        )
        timed = np.isfinite(columns["time"])
        columns["time"][timed] = np.unwrap(columns["time"][timed], period=DAY)  # past midnight
        for name in ("scan", "quality"):
            columns[name] = columns[name].astype(np.int64)
        return {"fixes": Fixes(**columns), "rejected": dict(self.rejected)}


def parse_clock(text: str) -> float:
    """Seconds since midnight of hh:mm:ss, whose fraction follows a point, comma or colon."""
    found = re.search(r"(\d\d?):(\d\d):(\d\d)(?:[.,:](\d+))?", text, re.ASCII)
    if not found:
        return math.nan
    return int(found[1]) * 3600 + int(found[2]) * 60 + float(f"{found[3]}.{found[4] or 0}")
