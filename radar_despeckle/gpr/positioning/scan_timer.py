"""Times the scans that a clock triggered, in messages that are stamped only at their end."""

from collections import deque
from statistics import median

import numpy as np


class ScanTimer:
    def __init__(self) -> None:
        self._periods: deque[float] = deque(maxlen=9)
        self._last: float | None = None
        self._first: list[tuple[float, np.ndarray]] = []

    @property
    def held(self) -> int:
        return sum(len(traces) for _, traces in self._first)

    def spread(self, time: float, traces: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        last, self._last = self._last, time
        if last is None:  # only the next message will tell the rate
            self._first = [(time, traces)]
            return []
        period = (time - last) / len(traces)
        self._periods.append(period)
        if period > 1.5 * median(self._periods):  # a pause or a lost message came between
            period = median(self._periods)
        messages, self._first = [*self._first, (time, traces)], []
        return [(end - period * np.arange(len(scans))[::-1], scans) for end, scans in messages]
