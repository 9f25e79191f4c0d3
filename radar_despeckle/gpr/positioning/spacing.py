"""Scans that a clock triggered, respaced evenly along the track."""

import numpy as np

from radar_despeckle.gpr.positioning.track import POSE

_AVERAGED = ("position", "heading", "distance")


class EvenSpacer:
    """Averages the scans that crowd into one step, as at a standstill, and fills in the rest."""

    def __init__(self, step: float) -> None:
        self._step = step
        self._origin: float | None = None
        self._next = 0  # the first step not returned yet
        # Sums over the last two steps that had scans; the later one may get more.
        self._tail: tuple[np.ndarray, ...] = ()

    def add(
        self, poses: np.ndarray, traces: np.ndarray, last: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take scans of one run, and return the even ones that are now complete."""
        if self._origin is None:
            self._origin = float(poses["distance"][0])
        rows: tuple[np.ndarray, ...] = (
            np.rint((poses["distance"] - self._origin) / self._step),
            np.ones(len(poses), np.float32),
            np.column_stack([poses[name] for name in _AVERAGED]),
            traces.astype(np.float32),
        )
        if self._tail:
            rows = tuple(np.concatenate(pair) for pair in zip(self._tail, rows, strict=True))
        starts = np.flatnonzero(np.diff(rows[0], prepend=-1))
        counts, places, sums = (_sum_runs(values, starts) for values in rows[1:])
        self._tail = tuple(values[-2:] for values in (rows[0][starts], counts, places, sums))

        complete = len(starts) if last else len(starts) - 1
        places = places[:complete] / counts[:complete, None].astype(float)
        at = (places[:, 2].real - self._origin) / self._step
        wanted = np.arange(self._next, np.floor(at[-1]) + 1 if complete else 0)
        self._next += len(wanted)
        even = np.zeros(len(wanted), POSE)
        if not len(wanted):
            return even, sums[:0]
        even["position"] = np.interp(wanted, at, places[:, 0])
        even["heading"] = np.interp(wanted, at, places[:, 1].real)
        before, share = np.divmod(np.interp(wanted, at, np.arange(complete)), 1)
        result = np.zeros((len(wanted), *sums.shape[1:]), np.float32)
        for index, weight in ((before, 1 - share), (np.minimum(before + 1, complete - 1), share)):
            index = index.astype(int)
            result += sums[index] * (weight / counts[index]).astype(np.float32)[:, None, None]
        return even, result

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        return self.add(np.zeros(0, POSE), self._tail[3][:0], last=True)


def _sum_runs(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sums = values[starts]
    stops = np.append(starts[1:], len(values))
    for run in np.flatnonzero(stops - starts > 1):  # far faster than reduceat on wide rows
        sums[run] = values[starts[run] : stops[run]].sum(axis=0)
    return sums
