"""Chainage: one measure of distance along the road, however many lanes were driven on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import spatial

_ROAD_REACH = 20.0  # metres to either side within which a lane is on the same road
_LONGEST_GAP = 200.0  # metres without scans that a leg bridges
_SHORTEST_LEG = 30.0
_LEG_ROUNDING = 100.0
_SPACING, _MOST_POINTS = 2.0, 15_000


class Located(NamedTuple):
    chainage: np.ndarray
    offset: np.ndarray
    """Metres to the right."""
    leg: np.ndarray


@dataclass(frozen=True, eq=False)
class Leg:
    """A stretch of road without a branch. Places are east + 1j * north."""

    points: np.ndarray
    chainage: np.ndarray

    def place(self, chainage: np.ndarray | float) -> np.ndarray:
        return np.interp(chainage, self.chainage, self.points)


class Route:
    """Follows the first lane, and later ones where they go beyond it.

    A road that does not continue an earlier one is a new leg, from the next round 100 m.
    """

    def __init__(self, lanes: Sequence[np.ndarray], area: bool = False) -> None:
        """The lanes of an `area` all lie beside the first, however far off."""
        legs = _trace_legs(lanes, math.inf if area else _ROAD_REACH)
        self._measure(legs)
        # Other lanes may begin a little before the one that a leg follows.
        located = self.locate(np.concatenate(lanes))
        for number, leg in enumerate(self.legs):
            early = leg.chainage[0] - located.chainage[located.leg == number].min(initial=np.inf)
            if early > 0:
                backwards = np.exp(1j * np.angle(leg.points[0] - leg.points[1]))
                legs[number] = np.append(leg.points[0] + early * backwards, legs[number])
        self._measure(legs)

    def _measure(self, legs: list[np.ndarray]) -> None:
        self.legs: list[Leg] = []
        start = 0.0
        for vertices in legs:
            points = evenly(vertices, _SPACING / 4)
            self.legs.append(Leg(points, start + distances(points)))
            start = _LEG_ROUNDING * (self.legs[-1].chainage[-1] // _LEG_ROUNDING + 1)
        self._points = np.concatenate([leg.points for leg in self.legs])
        self._chainage = np.concatenate([leg.chainage for leg in self.legs])
        self._angle = np.concatenate([np.angle(np.gradient(leg.points)) for leg in self.legs])
        self._leg = np.repeat(np.arange(len(self.legs)), [len(leg.points) for leg in self.legs])
        self._tree = spatial.KDTree(_pairs(self._points))

    def locate(self, places: np.ndarray) -> Located:
        """Past the end of a leg, chainage runs straight on."""
        nearest = self._tree.query(_pairs(places))[1]
        seen = (places - self._points[nearest]) * np.exp(-1j * self._angle[nearest])
        return Located(self._chainage[nearest] + seen.real, -seen.imag, self._leg[nearest])

    def heading(self, places: np.ndarray) -> np.ndarray:
        """Radians from east in which chainage grows, beside each place."""
        return self._angle[self._tree.query(_pairs(places))[1]]


def distances(points: np.ndarray) -> np.ndarray:
    """Metres along a line to each of its points."""
    return np.append(0, np.cumsum(np.abs(np.diff(points))))


def evenly(points: np.ndarray, spacing: float) -> np.ndarray:
    """The same line from end to end, with points at least `spacing` apart if it is that long."""
    along = distances(points)
    return np.interp(np.linspace(0, along[-1], max(int(along[-1] / spacing), 1) + 1), along, points)


def _pairs(places: np.ndarray) -> np.ndarray:
    return np.column_stack([places.real, places.imag])


def _trace_legs(lanes: Sequence[np.ndarray], reach: float) -> list[np.ndarray]:
    lengths = np.array([distances(lane)[-1] for lane in lanes])
    spacing = max(_SPACING, lengths.sum() / _MOST_POINTS)
    # A stub's direction says little, so the first lane of some length leads.
    first = int(np.argmax(lengths >= min(lengths.max(), _SHORTEST_LEG) / 2))
    tracer = _Tracer(evenly(lanes[first], spacing)[:2], spacing, reach)
    for lane in (*lanes[first:], *lanes[:first]):
        tracer.follow(evenly(lane, spacing))
    return tracer.legs


class _Tracer:
    """Grows legs from those points of each lane that lie beside none."""

    def __init__(self, first: np.ndarray, spacing: float, reach: float) -> None:
        self._spacing, self._reach = spacing, reach
        self.legs: list[np.ndarray] = []
        self._starts = self._steps = np.zeros(0, complex)  # of every leg's segments
        self._add_leg(first)

    def follow(self, lane: np.ndarray) -> None:
        loose: list[complex] = []
        for index, point in enumerate(lane):
            if self._beside(point) or self._extend(point, lane[max(index - 2, 0) : index]):
                loose = []
                continue
            loose.append(point)
            remote = index == len(lane) - 1 and np.abs(self._starts - point).min() > self._reach
            if len(loose) > 1 and (remote or len(loose) * self._spacing > _SHORTEST_LEG):
                self._add_leg(np.array(loose))
                loose = []

    def _beside(self, point: complex) -> bool:
        near = np.abs(point - self._starts) <= self._reach + np.abs(self._steps)
        steps, slack = self._steps[near], self._spacing / 4
        seen = (point - self._starts[near]) * np.exp(-1j * np.angle(steps))
        abreast = (seen.real >= -slack) & (seen.real <= np.abs(steps) + slack)
        return bool((abreast & (np.abs(seen.imag) <= self._reach)).any())

    def _extend(self, point: complex, before: np.ndarray) -> bool:
        """Add a point to the leg that it continues. `before` are its lane's last points."""
        for number, leg in reversed(list(enumerate(self.legs))):
            for end, inner in ((-1, -2), (0, 1)):
                if abs(step := point - leg[end]) > max(_LONGEST_GAP, 4 * self._spacing):
                    continue
                seen = step * np.exp(-1j * np.angle(leg[end] - leg[inner]))
                # Changing to another lane must add next to nothing to the length.
                ahead = seen.real > abs(seen.imag) * (1 if seen.real > _ROAD_REACH else 5)
                if ahead or leg[end] in before:
                    self.legs[number] = np.append(leg, point) if end else np.append(point, leg)
                    self._add_segments(np.array([leg[end], point]))
                    return True
        return False

    def _add_leg(self, points: np.ndarray) -> None:
        self.legs.append(points)
        self._add_segments(points)

    def _add_segments(self, points: np.ndarray) -> None:
        self._starts = np.append(self._starts, points[:-1])
        self._steps = np.append(self._steps, np.diff(points))
