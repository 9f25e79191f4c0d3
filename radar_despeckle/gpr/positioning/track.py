"""Trusted fixes to a smooth track that gives each scan its position and heading."""

import bisect
import cmath
import copy
import math
from collections.abc import Iterable

import numpy as np

from radar_despeckle.gpr.positioning.jumps import MapFix

POSE = np.dtype(
    [
        ("position", "c16"),  # metres east + 1j * north
        ("heading", "f8"),  # where the vehicle faces, in radians from east towards north
        ("distance", "f8"),  # metres travelled, either way
        ("run", "i8"),  # changes at each gap and change of gear; NOWHERE for no position
        ("reversing", "?"),
    ]
)
NOWHERE = -1

_REACH = 4.0  # metres either side over which the heading is fitted, where the path allows
_LOOKAHEAD = 20  # fixes, so that a standstill does not hold the track up
_SMOOTHED = 4  # fixes either side over which the position is fitted
_FIT = 0.025  # metres that smoothing may leave between the track and its fixes
_MIN_BASELINE = 0.3  # metres of travel that tell a heading
_GEAR_CHANGE = 0.15  # metres back that are reversing and not noise
_MAX_REVERSE = 100.0  # metres; any farther, and the vehicle was facing the other way all along
_MAX_KNOTS = 100_000


class Track:
    """Surveyed positions are `exact`: they are joined by straight lines and not smoothed."""

    def __init__(self, exact: bool = False) -> None:
        self._exact = exact
        self._behind: list[complex] = []  # thinned out, so that it outlasts a standstill
        self._recent: list[MapFix] = []
        self._ahead: list[MapFix] = []
        self._clocks: list[float] = []
        self._knots: list[tuple[complex, float, float, int, bool]] = []  # as POSE
        self._joined: list[bool] = []
        self._velocity: complex | None = None  # at the last knot, unless a gap follows it
        self._retreat = self._reversed = 0.0
        self.settled = -math.inf
        """The clock up to which poses are final."""

    def add(self, fixes: Iterable[MapFix]) -> None:
        for fix in fixes:
            if not fix.joined:
                self.finish()
            self._ahead.append(fix)
            while len(self._ahead) > _LOOKAHEAD or (
                len(self._ahead) > _SMOOTHED
                and abs(fix.position - self._ahead[0].position) > _REACH
            ):
                self._advance()

    def finish(self) -> None:
        """End the stretch of track: nothing is placed between here and the next fix."""
        while self._ahead:
            self._advance()
        self._behind, self._recent, self._velocity = [], [], None

    def fork(self) -> "Track":
        forked = copy.copy(self)
        for name in ("_behind", "_recent", "_ahead", "_clocks", "_knots", "_joined"):
            setattr(forked, name, list(getattr(self, name)))
        return forked

    def poses(self, clocks: np.ndarray) -> np.ndarray:
        """A `POSE` for each clock value; -inf has none."""
        poses = np.zeros(len(clocks), POSE)
        poses["run"] = NOWHERE
        earliest = clocks.min(where=clocks > -np.inf, initial=np.inf)
        first = max(bisect.bisect_left(self._clocks, earliest) - 1, 0)
        near = slice(first, bisect.bisect_right(self._clocks, clocks.max()) + 1)
        at, knots = np.array(self._clocks[near]), np.array(self._knots[near], POSE)
        if len(at) < 2:
            return poses
        after = np.searchsorted(at, clocks).clip(max=len(at) - 1)
        poses = knots[after]
        for name in ("position", "heading", "distance"):
            known: np.ndarray = knots[name]
            poses[name] = np.interp(clocks, at, known)
        between = np.array(self._joined[near])[after] & (at[0] < clocks) & (clocks < at[-1])
        poses["run"][~(between | (clocks == at[after]))] = NOWHERE
        return poses

    def clocks_before(self, clock: float, distances: np.ndarray) -> np.ndarray:
        """When the vehicle was so many metres short of where it is at `clock`; -inf if unknown."""
        last = first = bisect.bisect_left(self._clocks, clock)
        here = self.poses(np.array([clock]))[0]
        if here["run"] == NOWHERE:
            return np.full(len(distances), -np.inf)
        wanted = here["distance"] - distances
        while first > 0 and self._joined[first] and self._knots[first][2] >= wanted.min():
            first -= 1
        travelled = [knot[2] for knot in self._knots[first:last]] + [here["distance"]]
        return np.interp(wanted, travelled, [*self._clocks[first:last], clock], left=-np.inf)

    def forget(self, clock: float) -> None:
        """No pose will be asked for before `clock`."""
        count = max(bisect.bisect_left(self._clocks, clock) - 1, len(self._clocks) - _MAX_KNOTS, 0)
        del self._clocks[:count], self._knots[:count], self._joined[:count]

    def _advance(self) -> None:
        fix = self._ahead.pop(0)
        near = [*self._recent, fix, *self._ahead[:_SMOOTHED]]
        ahead = [other.position for other in self._ahead]
        travel = _direction(self._behind, fix.position, ahead, 1e-6 if self._exact else None)
        if travel is not None or self._velocity is not None:
            position, velocity = (fix.position, 0j) if self._exact else _smooth(near, fix)
            self._add_knot(fix.clock, position, velocity, travel)
        self._recent = [*self._recent, fix][-_SMOOTHED:]
        if not self._behind or abs(fix.position - self._behind[-1]) > 0.1:
            self._behind = [*self._behind[-40:], fix.position]
        self.settled = fix.clock

    def _add_knot(
        self, clock: float, position: complex, velocity: complex, travel: float | None
    ) -> None:
        start, facing, distance, run, reversing = (
            self._knots[-1] if self._knots else (position, 0.0, 0.0, 0, False)
        )
        turn = 0.0 if travel is None else math.remainder(travel - facing, math.tau)
        backwards = abs(turn) > 0.75 * math.pi  # the path has a cusp, which no steering makes
        if self._velocity is None:
            reversing = reversing and backwards
            heading = facing + (math.remainder(turn, math.pi) if reversing else turn)
            self._retreat = 0.0
            self._append(clock, (position, heading, distance, run + 1, reversing), joined=False)
        elif self._reversed > _MAX_REVERSE:
            heading = facing + math.remainder(turn, math.pi) + math.pi
            self._reversed = 0.0
            self._append(clock, (position, heading, distance, run + 1, False), joined=False)
        else:
            turn = math.remainder(turn, math.pi) if backwards else turn
            began, span = self._clocks[-1], clock - self._clocks[-1]
            # A cubic between the fixes, in pieces short enough to be taken as straight.
            pieces = 1 if self._exact else min(int(abs(position - start) / 0.25) + 1, 200)
            chord, last = position - start, start
            early, late = self._velocity * span - chord, velocity * span - chord
            for piece in range(1, pieces + 1):
                u = piece / pieces
                point = start + u * chord + u * (1 - u) * ((1 - u) * early - u * late)
                heading = facing + u * turn
                step = ((point - last) * cmath.rect(1, -heading)).real * (-1 if reversing else 1)
                progress = max(step - self._retreat, 0)
                self._retreat, last = max(self._retreat - step, 0), point
                distance += progress
                self._reversed = self._reversed + progress if reversing else 0.0
                if self._retreat > _GEAR_CHANGE:
                    reversing, run, self._retreat = not reversing, run + 1, 0.0
                when = clock if piece == pieces else began + u * span
                self._append(when, (point, heading, distance, run, reversing), joined=True)
        self._velocity = velocity

    def _append(
        self, clock: float, knot: tuple[complex, float, float, int, bool], joined: bool
    ) -> None:
        self._clocks.append(clock)
        self._knots.append(knot)
        self._joined.append(joined)


def _smooth(near: list[MapFix], fix: MapFix) -> tuple[complex, complex]:
    """Position and velocity from a parabola through the fixes near, or fewer in a manoeuvre."""
    index = near.index(fix)
    for side in (_SMOOTHED, 2, 1):
        fixes = near[max(min(index - side, len(near) - 3), 0) : max(index + side + 1, 3)]
        clocks = np.array([other.clock - fix.clock for other in fixes])
        offsets = np.array([other.position - fix.position for other in fixes])
        span = np.abs(clocks).max() or 1.0
        powers = np.vander(clocks / span, min(len(fixes), 3), increasing=True)
        fit = np.linalg.lstsq(powers, offsets, rcond=None)[0]
        if np.sum(np.abs(powers @ fit - offsets) ** 2) <= 1.5 * _FIT**2 * (len(fixes) - 3):
            break
    return fix.position + complex(fit[0]), complex(fit[1] / span) if len(fit) > 1 else 0j


def _direction(
    behind: list[complex], here: complex, ahead: list[complex], baseline: float | None
) -> float | None:
    """The angle of the path's tangent, pointing from earlier fixes to later; None at a standstill.

    It is fitted in space, not in time, so that stops and changes of speed do not disturb it.
    """
    direction, reach = None, _REACH
    while reach > _MIN_BASELINE:
        before = _within(behind[::-1], here, reach, 1 if ahead else 2)
        after = _within(ahead, here, reach, 1 if behind else 2)
        points = np.array([*before[::-1], here, *after]) - here
        spread = points - points.mean()
        axis = cmath.phase((spread**2).sum()) / 2
        along, aside = (turned := points * cmath.rect(1, -axis)).real, turned.imag
        if np.ptp(along) < (baseline or _MIN_BASELINE):
            break
        powers = np.vander(along, 3, increasing=True)
        # Ridge regularisation keeps a short baseline from reading its noise as a bend.
        fit = np.linalg.solve(powers.T @ powers + np.diag([0, 0, 0.02]), powers.T @ aside)
        direction = axis + math.atan(fit[1]) + (math.pi if along[-1] < along[0] else 0)
        if np.sqrt(np.mean((powers @ fit - aside) ** 2)) < _FIT:
            break
        reach /= 2
    return direction


def _within(points: list[complex], here: complex, reach: float, at_least: int) -> list[complex]:
    beyond = (i for i, point in enumerate(points) if abs(point - here) > reach)
    return points[: max(next(beyond, len(points)), at_least)]
