"""A road and what lies in it, by station along its centre line and offset to the right of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

_POINT_SPACING = 0.015  # metres between the scatterers that make up a long target


@dataclass(frozen=True)
class Target:
    """Straight from one (station, offset) to another; a point if they are the same."""

    kind: Literal["crack", "pipe", "joint", "point"]
    start: tuple[float, float]
    end: tuple[float, float]
    depth: float
    """Metres down to its top."""
    height: float = 0.0
    """How far down a crack or joint goes from there."""
    strength: float = 1.0
    wander: float = 0.0
    """Metres that a crack strays from the straight line."""


@dataclass(frozen=True)
class Layer:
    """An interface between two courses, which undulates and may step to another depth."""

    depth: float
    reflection: float = 0.05
    undulation: float = 0.004
    steps: tuple[tuple[float, float], ...] = ()
    """Each a station, and the metres by which the interface drops from there on."""

    def depth_at(self, station: np.ndarray, offset: np.ndarray) -> np.ndarray:
        phase = 40 * self.depth
        waves = np.sin(station / 2.3 + phase) + 0.6 * np.sin(station / 0.9 + offset + 2 * phase)
        drop = sum(by * (1 + np.tanh((station - at) / 0.3)) / 2 for at, by in self.steps)
        return self.depth + self.undulation * waves + drop


@dataclass(frozen=True)
class Road:
    length: float = 30.0
    width: float = 4.0
    targets: tuple[Target, ...] = ()
    layers: tuple[Layer, ...] = (Layer(0.18), Layer(0.45, 0.03))
    permittivity: float = 6.0
    bend_radius: float = math.inf
    """Positive turns left."""
    heading: float = 0.0
    """At station 0, in radians from east towards north."""
    origin: complex = 500_000 + 5_300_000j
    """Metres east + 1j * north of station 0, in `crs`."""
    crs: str = "EPSG:32632"
    stones: float = 20.0
    """Weak scatterers to a square metre."""
    seed: int = 0

    def heading_at(self, station: np.ndarray | float) -> np.ndarray:
        return self.heading + np.asarray(station) / self.bend_radius

    def place(self, station: np.ndarray | float, offset: np.ndarray | float = 0.0) -> np.ndarray:
        """Metres east + 1j * north."""
        turn = np.asarray(station) / self.bend_radius
        chord = station * np.sinc(turn / math.tau) * np.exp(1j * (self.heading + turn / 2))
        return self.origin + chord - 1j * offset * np.exp(1j * self.heading_at(station))

    def outline(self, target: Target) -> np.ndarray:
        """Where the target really runs, as close points of east + 1j * north."""
        return self.place(*self._course(target))

    @cached_property
    def scatterers(self) -> np.ndarray:
        """Rows of station, east, north, depth and strength, in order of station."""
        rng = np.random.default_rng([self.seed, 1])
        count = round(self.stones * self.length * self.width)
        parts = [
            (
                rng.uniform(0, self.length, count),
                rng.uniform(-self.width / 2, self.width / 2, count),
                rng.uniform(0.02, 0.8, count),
                rng.normal(0, 0.04, count),
            )
        ]
        for target in self.targets:
            station, offset = self._course(target)
            strength = np.full(len(station), target.strength * (0.12 if len(station) > 1 else 1))
            parts.append((station, offset, np.full(len(station), target.depth), strength))
            # The rough faces of a crack scatter all the way down, more weakly than its tip.
            for below in np.arange(0.025, target.height + 1e-9, 0.025):
                rough = strength * rng.normal(0.35, 0.25, len(station))
                depth = target.depth + below + rng.normal(0, 0.003, len(station))
                parts.append((station, offset, depth, rough * rng.choice([-1, 1])))
        station, offset, depth, strength = map(np.concatenate, zip(*parts, strict=True))
        position = self.place(station, offset)
        rows = np.column_stack([station, position.real, position.imag, depth, strength])
        return rows[np.argsort(station)]

    def _course(self, target: Target) -> tuple[np.ndarray, np.ndarray]:
        length = math.dist(target.start, target.end)
        station, offset = np.linspace(target.start, target.end, int(length / _POINT_SPACING) + 1).T
        phase = 7 * target.start[0]
        stray = 0.7 * np.sin(offset * 2.9 + phase) + 0.3 * np.sin(offset * 8.3 + 2 * phase)
        return station + target.wander * stray, offset


def random_road(
    length: float = 30.0, seed: int = 0, width: float = 4.0, bend_radius: float = math.inf
) -> Road:
    """A crack about every 4 m and a pipe every 12, a joint between lanes, and layers that step."""
    rng = np.random.default_rng(seed)
    edge = width / 2
    joint = rng.uniform(-0.3, 0.3) * edge
    targets = [
        Target("joint", (0, joint), (length, joint + rng.uniform(-0.1, 0.1)), 0.02, 0.08, 0.5)
    ]
    station = rng.uniform(1.5, 3)
    while station < length - 1.5:
        if rng.random() < 0.75:
            span = rng.uniform(min(1.0, width), width)
            left = rng.uniform(-edge, edge - span)
            ends = (station, left), (station + span * rng.uniform(-0.15, 0.15), left + span)
            depth, height = rng.uniform(0.03, 0.3), rng.uniform(0.1, 0.25)
            strength, wander = rng.uniform(0.35, 0.8), rng.uniform(0.01, 0.05)
            targets.append(Target("crack", *ends, depth, height, strength, wander))
        else:
            skew = edge * rng.uniform(-0.6, 0.6)
            ends = (station - skew, -edge - 0.5), (station + skew, edge + 0.5)
            targets.append(Target("pipe", *ends, rng.uniform(0.35, 0.7), 0, rng.uniform(1, 2)))
        station += rng.uniform(2, 4)
    layers = []
    for depth, reflection in ((rng.uniform(0.12, 0.2), 0.05), (rng.uniform(0.38, 0.5), 0.03)):
        changes = np.sort(rng.uniform(0, length, math.ceil(length / 40)))
        steps = tuple((at, (-1) ** i * rng.uniform(0.02, 0.05)) for i, at in enumerate(changes))
        layers.append(Layer(depth, reflection, steps=steps))
    heading = rng.uniform(0, math.tau)
    return Road(length, width, tuple(targets), tuple(layers), 6.0, bend_radius, heading, seed=seed)


def demo_road() -> Road:
    return random_road(30.0, seed=1, bend_radius=120.0)
