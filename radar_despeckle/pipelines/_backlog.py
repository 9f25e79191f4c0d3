"""Lets lazy results be read in any order, though odometry and fusion need their scans in order."""

from collections import deque
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from radar_despeckle.errors import RadarError

KEPT = 16  # results kept, in case a part of theirs is wanted that nobody has read so far


class Backlog:
    """The results of the latest scans, and any older ones that the caller still holds."""

    def __init__(self) -> None:
        self._kept: deque[Any] = deque(maxlen=KEPT)
        self._by_number: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self._numbers: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._count = 0
        self._next: dict[str, int] = {}  # for each part in use, the first scan that lacks it

    def add(self, results: Any) -> None:
        self._numbers[results], self._by_number[self._count] = self._count, results
        self._count += 1
        for part in [*self._next]:  # once read, a part is kept up to date
            self.catch_up(part, results)
        self._kept.append(results)

    def catch_up(self, part: str, results: Any) -> None:
        """Compute `part` for every scan before that of `results`."""
        number = self._numbers.get(results)
        if number is None:  # its caller keeps the order
            return
        first = self._next[part] if part in self._next else min(self._by_number)
        for earlier in range(first, number):
            self._next[part] = earlier + 1
            with suppress(RadarError):  # raised again to whoever reads that scan's
                getattr(self._by_number.get(earlier), part, None)
        self._next[part] = max(self._next.get(part, 0), number)
