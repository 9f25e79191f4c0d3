"""A radar driven round the simulated street, smeared by its motion as a real one is."""

from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.geometry.motion import beam_crossing
from radar_despeckle.navtech.simulator.artefacts import Artefacts
from radar_despeckle.navtech.simulator.clean_scan import clean_scan
from radar_despeckle.navtech.simulator.receiver import (
    BIN_SIZE,
    BINS,
    GLINT_OVERSAMPLING,
    SPOKES,
    Echoes,
    Receiver,
    deposit,
    from_decibels,
)
from radar_despeckle.navtech.simulator.street import (
    LENGTH,
    RADIUS,
    WALKING_SPEED,
    Scatterers,
    build_street,
)

PERIOD = 0.25


class Truth(NamedTuple):
    """What lies behind one scan, on its cells."""

    scene: np.ndarray  # counts, without speckle or artefacts
    artefacts: Artefacts
    vehicles: np.ndarray  # True where one that moves has a scatterer; cyclists are among them
    people: np.ndarray


class StreetDrive:
    """Scan `index` is stamped `index * PERIOD` seconds in, at the middle of its turn."""

    def __init__(self, speed: float = 50 / 3.6, seed: int = 0, artefacts: bool = True) -> None:
        self.speed, self.yaw_rate = speed, speed / RADIUS
        self.street = build_street(np.random.default_rng(seed), speed)
        self._seed, self._with_artefacts = seed, artefacts

    def pose(self, seconds: float) -> tuple[float, float, float]:
        """Metres east and north of the ring's centre, and yaw from east."""
        yaw = self.yaw_rate * seconds
        return RADIUS * np.sin(yaw), -RADIUS * np.cos(yaw), yaw

    def seen_from_vehicle(
        self, things: Scatterers, seconds: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Metres ahead of and left of the radar."""
        angle = (things.along + (things.speed - self.speed) * seconds) / RADIUS
        radius = RADIUS - things.across
        return radius * np.sin(angle), RADIUS - radius * np.cos(angle)

    def scan(self, index: int) -> np.ndarray:
        """A uint8 scan in RADIATE's layout."""
        echoes = _echoes(*self._swept(index))
        if self._with_artefacts:
            echoes = echoes._replace(diffuse=sum(self._artefacts(echoes, index), echoes.diffuse))
        rng = np.random.default_rng([self._seed, index])
        return Receiver().measure(echoes, rng).round().astype(np.uint8)

    def truth(self, index: int) -> Truth:
        things, ranges, bearings = self._swept(index)
        echoes, speed = _echoes(things, ranges, bearings), abs(things.speed)
        vehicles, people = (
            deposit(ranges, bearings, kind, 1) > 0
            for kind in (speed > WALKING_SPEED, (speed > 0) & (speed <= WALKING_SPEED))
        )
        scene = clean_scan(Receiver(), echoes, np.random.default_rng(self._seed))
        return Truth(scene, self._artefacts(echoes, index), vehicles, people)

    def _artefacts(self, echoes: Echoes, index: int) -> Artefacts:
        if not self._with_artefacts:
            return Artefacts(*np.zeros((3, BINS, SPOKES), np.float32))
        glint = cv2.resize(echoes.glint, (SPOKES, BINS), interpolation=cv2.INTER_AREA)
        rng = np.random.default_rng([self._seed, index, 1])
        return Artefacts.of(glint * GLINT_OVERSAMPLING**2, echoes.diffuse, rng)

    def _swept(self, index: int) -> tuple[Scatterers, np.ndarray, np.ndarray]:
        """What is within reach, and the range and bearing at which the beam meets each."""
        stamp = index * PERIOD
        ahead = self.street.along + (self.street.speed - self.speed) * stamp
        in_reach = abs((ahead + LENGTH / 2) % LENGTH - LENGTH / 2) < 1.3 * BINS * BIN_SIZE
        things = Scatterers(*(field[in_reach] for field in self.street))

        def seen_at(seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            x, y = self.seen_from_vehicle(things, seconds)
            return np.hypot(x, y), np.arctan2(-y, x) / (2 * np.pi) % 1

        ranges, bearings, _ = beam_crossing(
            seen_at, lambda turns: stamp + (turns - 0.5) * PERIOD, np.array(stamp), rounds=3
        )
        return things, ranges, bearings


def _echoes(things: Scatterers, ranges: np.ndarray, bearings: np.ndarray) -> Echoes:
    power = from_decibels(things.decibels - 0.06 * ranges)
    rough = deposit(ranges, bearings, power * ~things.steady, 1)
    glint = deposit(ranges, bearings, power * things.steady, GLINT_OVERSAMPLING)
    # Each solid cell shades what lies behind it.
    solid = cv2.blur(np.minimum(rough / 100, 1), (3, 1))
    light = from_decibels(-np.minimum(0.9 * (solid.cumsum(0) - solid), 12))
    leakage = from_decibels(22 - 2.5 * np.arange(BINS).clip(0, 40))[:, None]
    fine = SPOKES * GLINT_OVERSAMPLING, BINS * GLINT_OVERSAMPLING
    return Echoes(glint * cv2.resize(light, fine), rough * light + leakage)
