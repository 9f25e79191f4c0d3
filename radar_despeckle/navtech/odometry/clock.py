"""Time, counted in turns of the radar: stamps are often arrival times, and can be late."""

import math
from typing import NamedTuple

from radar_despeckle.navtech.scan import Scan

MAX_GAP = 3.0  # seconds beyond the next turn, after which tracking starts afresh
_MOST_LOST = 30  # scans: the same limit for a fast radar, since each count of turns is tried
_UNKNOWN_START = math.radians(0.7)  # how a turn's first bearing varies, where no encoder says


class Tick(NamedTuple):
    """When a scan was measured."""

    number: int  # in the order of arrival
    stamp: int | None
    period: float
    to_middle: float  # seconds from the stamp to the middle of the turn
    yaw_jitter: float  # radians from turn to turn

    @classmethod
    def of(cls, scan: Scan, last: "Tick | None") -> "Tick":
        number = last.number + 1 if last else 0
        jitter = _UNKNOWN_START if scan.evenly_spaced else 0.0
        return cls(number, scan.stamp, scan.period, scan.start + scan.period / 2, jitter)

    def follows(self, earlier: "Tick") -> bool:
        gap = min(MAX_GAP, _MOST_LOST * self.period)
        return 0 <= self._seconds_since(earlier) <= self.period + gap

    def intervals_since(self, earlier: "Tick") -> list[float]:
        """The seconds that may have passed: least if the stamp is late, most if scans were lost."""
        least = self.number - earlier.number
        most = max(least, round(self._seconds_since(earlier) / self.period))
        return [turns * self.period for turns in range(least, most + 1)]

    def _seconds_since(self, earlier: "Tick") -> float:
        if self.stamp is None or earlier.stamp is None:
            return (self.number - earlier.number) * self.period
        return (self.stamp - earlier.stamp) / 1e9
