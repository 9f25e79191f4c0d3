"""A ring road with its traffic, lamp posts, parked cars, hedges and buildings, as scatterers."""

from typing import NamedTuple

import numpy as np

RADIUS = 240.0  # of the lane that we drive in, anticlockwise round the origin
LENGTH = 2 * np.pi * RADIUS
WALKING_SPEED = 2.0  # m/s; whatever is faster is a vehicle
_SPACING = 0.07  # metres between the scatterers of a wall


class Scatterers(NamedTuple):
    along: np.ndarray  # metres down the road
    across: np.ndarray  # metres left of our lane
    decibels: np.ndarray  # above the receiver's noise
    steady: np.ndarray  # a glint, where False is rough
    speed: np.ndarray  # m/s down the road


def build_street(rng: np.random.Generator, our_speed: float) -> Scatterers:
    parts = []

    def add(
        along: np.ndarray, across: np.ndarray, level: float, steady: bool, speed: float
    ) -> None:
        decibels = level + rng.normal(0, 2.5, along.shape)
        parts.append(np.broadcast_arrays(along, across, decibels, steady, speed))

    def box(along: float, across: float, size: np.ndarray, level: float, speed: float = 0) -> None:
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * size / 2 + (along, across)
        for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            wall = np.linspace(start, end, int(np.linalg.norm(end - start) / _SPACING))
            add(wall[:, 0], wall[:, 1], level, False, speed)
        add(corners[:, 0], corners[:, 1], level + 8, True, speed)

    def every(low: float, high: float) -> np.ndarray:
        positions = np.cumsum(rng.uniform(low, high, int(LENGTH / low)))
        return positions[positions < LENGTH]

    car = np.array([4.4, 1.8])
    for kerb, outwards in ((-4.5, -1), (8.0, 1)):
        add(np.arange(0, LENGTH, _SPACING), np.array(kerb), 11, False, 0)
        add(every(14, 18), np.array(kerb + outwards), 36, True, 0)
        for along in every(7, 45):
            box(along, kerb - 1.1 * outwards, car, 24)
        for setback in (17, 42, 68):
            for along in every(22, 42):
                across = kerb + outwards * (setback + rng.uniform(0, 7))
                box(along, across, rng.uniform((9, 8), (20, 15)), rng.uniform(21, 30))
        for along in every(4, 22):
            leaves = rng.normal(0, rng.uniform(0.5, 1.4), (2, 250))
            across = kerb + outwards * rng.uniform(4, 70)
            add(along + leaves[0] * rng.uniform(1, 3), across + leaves[1], 13, False, 0)
    for along in every(35, 110):
        box(along, 3.5, car, 28, speed=-12.0)
    litter = rng.uniform((0, -90), (LENGTH, 90), (2500, 2))
    add(litter[:, 0], litter[:, 1], 14, True, 0)
    for along in (24, -31):  # in our lane, keeping pace
        box(along, 0, car, 26, our_speed)
    for along in every(60, 160):  # cyclists
        box(along, 5.2, np.array([1.7, 0.4]), 17, speed=-5.0)
    for pavement in (-7.0, 10.5):
        for along in every(8, 40):
            pace = rng.choice((-1, 1)) * rng.uniform(0.8, WALKING_SPEED)
            limbs = rng.normal(0, 0.1, (2, 3))
            add(along + limbs[0], pavement + rng.uniform(-0.6, 0.6) + limbs[1], 15, True, pace)
    return Scatterers(*map(np.concatenate, zip(*parts, strict=True)))
