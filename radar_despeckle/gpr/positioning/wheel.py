"""Holding fixes against the wheel, which is the better judge over a few metres."""

import copy
import math
from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from radar_despeckle.gpr.positioning.jumps import MapFix
from radar_despeckle.gpr.positioning.route import Route

AGAINST_WHEEL = "against the wheel"
ENOUGH_STEPS = 6
"""From fewer steps than this, the noise cannot be told from a fault."""

_AROUND = 5  # steps either side that give the noise and the wheel's scale
_LONGEST_RUN = 2  # fixes in a row that may be off together
_EASING = 5.0  # times the fixes' accuracy, either side of a leap
_LOOKAHEAD = 4  # live fixes
_PATIENCE = 1.0  # seconds that a live fix waits for the scans around it


def local_median(values: np.ndarray) -> np.ndarray:
    """The lower median around each value, without the NaNs."""
    padded = np.pad(values, _AROUND, constant_values=np.nan)
    windows = np.sort(sliding_window_view(padded, 2 * _AROUND + 1))
    middle = (np.isfinite(windows).sum(axis=1) - 1).clip(0) // 2
    return np.asarray(windows[np.arange(len(values)), middle])


def against_wheel(
    position: np.ndarray, rolled: np.ndarray, slack: float, slip: float = 0.002
) -> np.ndarray:
    """Which fixes lie off, while those before and after them agree with the wheel.

    `rolled` is the wheel's reading at each, in metres, or NaN. A step may differ from it by `slack`
    and a share `slip`. A difference that lasts marks nothing: the wheel spun, or scans were lost.
    """
    off = np.zeros(len(position), bool)
    if len(position) < 3:
        return off
    moved, turned = np.abs(np.diff(position)), np.diff(rolled)
    turned[~(turned > 0)] = np.nan
    if np.isnan(turned).all():
        return off
    if len(moved) >= ENOUGH_STEPS:
        turned *= local_median(moved / turned)
        noise = 5 * local_median(np.abs(moved - turned))
        tolerance = np.maximum(slack + slip * turned, np.hypot(slack, noise))
    else:
        scales = np.append(moved / turned, moved.sum() / turned.sum())
        turned *= scales[np.nanargmin(np.abs(scales - 1))]
        tolerance = slack + slip * turned
    excess = moved - turned
    wrong, right = np.abs(excess) > tolerance, np.abs(excess) <= tolerance

    for out in np.flatnonzero(wrong).tolist():
        for back in range(out + 1, min(out + _LONGEST_RUN + 1, len(moved))):
            steps = slice(out, back + 1)
            chord = abs(position[back + 1] - position[out])
            misfit = min(abs(excess[steps].sum()), abs(chord - turned[steps].sum()))
            if not off[out] and misfit <= tolerance[out] < abs(excess[back]) * 2:
                off[out + 1 : back + 1] = True
                break
    # An end has a witness on one side only, so it takes more.
    wrong &= np.abs(excess) > 4 * slip * turned
    for end, inner in ((0, slice(1, 3)), (-1, slice(-3, -1))):
        explained = off[1 if end == 0 else -2]
        off[end] = len(moved) > 2 and wrong[end] and right[inner].all() and not explained
    return off


def eased(route: Route, step: float, max_jump: float) -> tuple[Route, int]:
    """The route with its small leaps spread over the track around them, and how many they were.

    Without RTK the fixes wander by metres while the cart stands. A leap past the wheel that their
    accuracy explains is neither a jump nor a move, and both its sides are equally right.
    """
    if len(route.scan) <= ENOUGH_STEPS or not max_jump < route.accuracy < math.inf:
        return route, 0
    rolled = route.scan * step
    moves, turned = np.diff(route.position), np.diff(rolled)
    usual = local_median(moves.real / turned) + 1j * local_median(moves.imag / turned)
    leaps = moves - usual * turned
    small = (np.abs(moves) > 1.5 * turned + max_jump) & (np.abs(leaps) <= 2 * route.accuracy)
    small &= route.joined[1:]
    drift = np.concatenate([[0], np.cumsum(leaps * small)])
    reach = _EASING * route.accuracy
    at = np.concatenate([[rolled[0] - reach], rolled, [rolled[-1] + reach]])
    heights = np.pad(drift, 1, "edge")  # integrated here, as scipy.integrate is slow to import
    total = np.concatenate([[0], np.cumsum(np.diff(at) * (heights[1:] + heights[:-1]) / 2)])
    mean = (np.interp(rolled + reach, at, total) - np.interp(rolled - reach, at, total)) / reach / 2
    return route._replace(position=route.position - drift + mean), int(small.sum())


class LiveWheel:
    """Applies `against_wheel` to fixes in seconds, reading the wheel from the scans' stamps."""

    def __init__(self, step: float, max_jump: float) -> None:
        self._step, self._max_jump = step, max_jump
        self._readings: deque[tuple[float, float]] = deque(maxlen=100_000)  # seconds, metres
        self._unread: deque[MapFix] = deque()
        self._read: list[tuple[MapFix, float]] = []
        self._next = 0  # the first of `_read` not judged yet
        self.rejected = 0

    def add_scans(self, time: float, count: int) -> list[MapFix]:
        """Take the stamp of the last of so many scans, and return the fixes now known good."""
        before = self._readings[-1][1] if self._readings else 0.0
        self._readings.append((time, before + count * self._step))
        return self._release()

    def add_fix(self, fix: MapFix) -> list[MapFix]:
        self._unread.append(fix)
        return self._release()

    def finish(self) -> list[MapFix]:
        return self._release(last=True)

    def fork(self) -> "LiveWheel":
        forked = copy.copy(self)
        forked._readings, forked._unread = self._readings.copy(), self._unread.copy()
        forked._read = [*self._read]
        return forked

    def _release(self, last: bool = False) -> list[MapFix]:
        good = []
        while self._unread:
            fix = self._unread[0]
            scanned = self._readings and self._readings[-1][0] >= fix.clock
            if not (last or scanned or self._unread[-1].clock > fix.clock + _PATIENCE):
                break
            self._read.append((self._unread.popleft(), self._reading(fix.clock)))
            if len(self._read) - self._next > _LOOKAHEAD:
                good += self._judge()
        while last and self._next < len(self._read):
            good += self._judge()
        return good

    def _reading(self, time: float) -> float:
        readings = self._readings
        while len(readings) > 1 and readings[1][0] < time:
            readings.popleft()
        if len(readings) < 2 or readings[0][0] >= time:
            return math.nan
        (early, start), (late, end) = readings[0], readings[1]
        return float(np.interp(time, [early, late], [start, end]))

    def _judge(self) -> list[MapFix]:
        fix = self._read[self._next][0]
        position, rolled = zip(*((f.position, metres) for f, metres in self._read), strict=True)
        slack = fix_slack(self._max_jump, self._step, fix.accuracy)
        off = against_wheel(np.array(position), np.array(rolled), slack)[self._next]
        self.rejected += int(off)
        if self._next > _AROUND + _LONGEST_RUN:
            del self._read[0]
        else:
            self._next += 1
        return [] if off else [fix]


def fix_slack(max_jump: float, step: float, accuracy: float) -> float:
    """Metres by which a good fix may differ from the wheel, which counts in whole scans."""
    return max_jump + step / 2 + (accuracy if math.isfinite(accuracy) else 0.0)
