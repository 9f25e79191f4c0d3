"""Telling GNSS fixes that belong to the track from those that jump off it."""

import copy
import math
from statistics import median
from typing import NamedTuple

MAX_SPEED = 150.0
"""Metres a second, beyond any vehicle or aircraft that carries a GPR."""

_NEIGHBOURS = 4  # steps either side that say what a step should have been
_HISTORY = 40  # steps over which the receiver's noise is measured
_TO_START = 10  # fixes that must be seen before any is trusted
_TO_RELOCATE = 50  # fixes after which a jump that never came back is taken as the truth
_ACCELERATION = 3.5  # m/s², kept up over those steps
_MANOEUVRE = 1.5  # m/s² of change in acceleration from one fix to the next


class MapFix(NamedTuple):
    """A GNSS fix in the map's coordinates."""

    clock: float
    """Seconds or scan number: whatever the scans are counted in."""
    position: complex
    """Metres east + 1j * north."""
    joined: bool = True
    """Whether the scans since the fix before can be placed between the two."""
    accuracy: float = math.inf
    """Metres, if the receiver says."""


class JumpFilter:
    """A step that disagrees with the steps around it is a jump. Fixes are held back from then on,
    and dropped once an opposite jump returns to the track.

    `period` is the seconds between fixes, or None if their clock counts seconds. `wheel` is the
    metres that a wheel measured for each count of the clock, if one did.
    """

    def __init__(
        self,
        max_jump: float,
        max_missed: int,
        period: float | None = None,
        wheel: float | None = None,
    ) -> None:
        self._max_jump, self._period, self._wheel = max_jump, period, wheel
        self._max_gap = max_missed + 1.5
        self.counts_seconds = period is None
        self.jumps = self._seen = 0
        self._restart()

    def _restart(self) -> None:
        self._fixes: list[MapFix] = []
        self._next = 0  # the first of `_fixes` not judged yet
        self._residuals: list[float] = []
        self._offset = 0j  # of the latest fix from the trusted track
        self._tolerance = self._max_jump
        self._usual = 0.0  # the median interval between fixes, in clock units
        self._held: list[tuple[MapFix, complex, float]] = []
        self._trusted: MapFix | None = None  # the last good fix, unless a gap has come since
        self._latest: MapFix | None = None  # the same, gap or not

    def add(self, fix: MapFix) -> list[MapFix]:
        """Take the next fix, and return those now known to be good."""
        self._seen += 1
        good = [] if fix.joined else self.finish()
        self._fixes.append(fix)
        lookahead = _NEIGHBOURS if self._residuals else _TO_START
        if len(self._fixes) - self._next > lookahead:
            good += self._judge()
        if self._next > _HISTORY:
            del self._fixes[0], self._residuals[0]
            self._next -= 1
        return good

    def finish(self) -> list[MapFix]:
        good = []
        while self._next < len(self._fixes):
            good += self._judge()
        good += self._end_stretch()
        self._restart()
        return good

    def fork(self) -> "JumpFilter":
        forked = copy.copy(self)
        forked._fixes, forked._residuals, forked._held = (
            [*self._fixes],
            [*self._residuals],
            [*self._held],
        )
        return forked

    def _judge(self) -> list[MapFix]:
        index, fixes = self._next, self._fixes
        fix, good = fixes[index], []
        self._next += 1
        if index == 0:
            first = range(1, len(fixes))[:_TO_START]
            self._residuals = [abs(self._residual(step)) for step in first]
            self._usual = fixes[1].clock - fix.clock if first else 0.0
        else:
            residual = self._residual(index)
            if index > len(self._residuals):
                self._residuals.append(abs(residual))
            self._usual = self._usual_interval(index)
            if not self._bridges(fixes[index - 1], fix, self._usual):
                good = self._end_stretch()
            else:
                gap = max((fix.clock - fixes[index - 1].clock) / self._usual, 1)
                seconds = min(gap * (self._period or self._usual), 5)
                count = len(self._residuals)
                noise = sorted(self._residuals)[count // 3] if count > 5 else 0.0
                noise = min(6 * noise, 3 * fix.accuracy)
                self._tolerance = self._max_jump + noise + _MANOEUVRE * seconds**2
                if abs(residual) > self._tolerance:
                    self._offset += residual
                elif self._out_of_reach(fixes[index - 1], fix, self._tolerance):
                    self._offset += fix.position - fixes[index - 1].position

        self._held.append((fix, self._offset, self._usual))
        if self._trusted is not None and (back := self._returned()):
            self.jumps += len(self._held) - back
            held, self._held, self._offset = self._held, [], 0j
            return good + [self._trust(entry[0]) for entry in held[-back:]]
        if len(self._held) >= (_TO_START if self._trusted is None else _TO_RELOCATE):
            good += self._settle(_TO_START // 2)
        return good

    def _returned(self) -> int:
        """How many of the latest fixes are back on the track."""
        if abs(self._offset) <= self._tolerance:
            return 1
        # Errors add up over several jumps, so accept a small offset that holds for three fixes.
        offsets = [offset for _, offset, _ in self._held]
        steady = len(set(offsets)) > 1 and offsets[-3:] == [self._offset] * 3
        return 3 if steady and abs(self._offset) <= 2 * self._tolerance else 0

    def _around(self, step: int) -> range:
        return range(max(step - _NEIGHBOURS, 1), min(step + _NEIGHBOURS + 1, len(self._fixes)))

    def _same_stretch(self, step: int) -> range:
        """The steps around one, short of any gap: what lies beyond says nothing about it."""
        around, fixes = self._around(step), self._fixes
        usual = self._usual_interval(step)
        gaps = [i for i in around if not self._bridges(fixes[i - 1], fixes[i], usual)]
        first = max((i + 1 for i in gaps if i < step), default=around.start)
        return range(first, min((i for i in gaps if i > step), default=around.stop))

    def _usual_interval(self, step: int) -> float:
        return median(self._fixes[i].clock - self._fixes[i - 1].clock for i in self._around(step))

    def _residual(self, step: int) -> complex:
        """The step into a fix, less the closest prediction from the steps around it."""
        fixes = self._fixes
        velocity = {
            i - step: (fixes[i].position - fixes[i - 1].position)
            / (fixes[i].clock - fixes[i - 1].clock)
            for i in self._same_stretch(step)
        }
        own, others = velocity.pop(0), velocity.values()
        if not others:
            return 0j
        span = fixes[step].clock - fixes[step - 1].clock
        usual = complex(median(v.real for v in others), median(v.imag for v in others))
        possible = _NEIGHBOURS * _ACCELERATION * (self._period or span) ** 2
        clean = sorted((i for i in velocity if abs(velocity[i] - usual) * span < possible), key=abs)
        before, after = [i for i in clean if i < 0], [i for i in clean if i > 0]
        # A line through the nearest steps that are no jumps follows a bend better than the median.
        guesses = [
            (velocity[i] * j - velocity[j] * i) / (j - i)
            for i, j in (
                ends for ends in (before[:1] + after[:1], before[:2], after[:2]) if len(ends) == 2
            )
        ]
        residuals = [(own - guess) * span for guess in (*guesses, usual)]
        least = min(residuals, key=abs)
        return residuals[0] if abs(least) > self._tolerance else least

    def _bridges(self, before: MapFix, after: MapFix, usual: float) -> bool:
        """Few fixes are missing in between, or the vehicle barely moved while some more were."""
        missing = (after.clock - before.clock) / usual if usual else 0
        distance = abs(after.position - before.position)
        return missing <= self._max_gap or distance < 1 and missing <= 10 * self._max_gap

    def _out_of_reach(self, before: MapFix, after: MapFix, slack: float) -> bool:
        if self.counts_seconds:
            return abs(after.position - before.position) > MAX_SPEED * (after.clock - before.clock)
        rolled = (self._wheel or math.inf) * (after.clock - before.clock + 1)
        return abs(after.position - before.position) > 1.5 * rolled + slack

    def _trust(self, fix: MapFix) -> MapFix:
        before, self._trusted, self._latest = self._trusted, fix, fix
        if before is None or self._out_of_reach(before, fix, self._max_jump):
            return fix._replace(joined=False)
        return fix._replace(joined=self._bridges(before, fix, self._usual))

    def _settle(self, at_least: int) -> list[MapFix]:
        """Take the largest group of held fixes that agree as the track, if it is large enough."""
        held, self._held, self._trusted = self._held, [], None
        groups = (
            [entry for entry in held if abs(entry[1] - offset) <= self._tolerance]
            for offset in dict.fromkeys(entry[1] for entry in held)
        )
        group = max(groups, key=len, default=[])
        if (
            group
            and self._latest
            and self._out_of_reach(self._latest, group[0][0], self._tolerance)
        ):
            at_least = _TO_START  # the wheel says that one side of the gap is wrong
        if not group or len(group) < at_least:
            self.jumps += len(held)
            return []
        self.jumps += len(held) - len(group)
        self._offset -= group[-1][1]
        good = []
        for fix, _, self._usual in group:
            good.append(self._trust(fix))
        return good

    def _end_stretch(self) -> list[MapFix]:
        usual = self._usual
        # A few fixes on their own cannot be checked, and count only if there are no others.
        majority = max(len(self._held) // 2 + 1, 4 if self._seen > len(self._held) else 0)
        good = self._settle(majority if self._trusted is None else _TO_START)
        self._trusted, self._offset, self._usual = None, 0j, usual
        return good
