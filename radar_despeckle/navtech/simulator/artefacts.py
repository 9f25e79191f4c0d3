"""What a radar on a car shows that is not in the street. The levels resemble RADIATE's."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.simulator.receiver import (
    BIN_SIZE,
    BINS,
    SPOKES,
    deposit,
    from_decibels,
)

_RANGES = (np.arange(BINS, dtype=np.float32)[:, None] + 0.5) * BIN_SIZE
_BEARINGS = (np.arange(SPOKES, dtype=np.float32) + 0.5) / SPOKES
_SATURATING_DB, _FLASH_SHARE = 27.0, 0.25
_BOUNCE_LOSS_DB, _BOUNCE_REACH = 11.0, 20.0
# Metres ahead, metres left, length, width and decibels: roof bars, two aerials and the tailgate.
_BODY = [
    (0.7, 0.0, 0.15, 0.6, 17),
    (-0.9, 0.0, 0.15, 0.6, 19),
    (0.0, -1.3, 0.25, 0.15, 26),
    (-1.1, -1.1, 0.2, 0.15, 23),
    (-2.7, 0.0, 0.45, 0.35, 29),
]


class Artefacts(NamedTuple):
    """Power as a multiple of the receiver's noise, range x azimuth."""

    streaks: np.ndarray
    ghosts: np.ndarray
    own_echoes: np.ndarray

    @classmethod
    def of(cls, glint: np.ndarray, rough: np.ndarray, rng: np.random.Generator) -> "Artefacts":
        """For one turn of a scene, whose two kinds of echo are on the radar's own grid."""
        return cls(_streaks(glint, rng), _ghosts(np.maximum(glint, rough)), _own_echoes())


def _streaks(glint: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A bright reflector that happens to face the radar saturates it, and lights its spoke."""
    peak, origin = glint.max(0), _RANGES[glint.argmax(0), 0]
    flashing = (peak > from_decibels(_SATURATING_DB)) & (rng.random(SPOKES) < _FLASH_SHARE)
    behind = _RANGES - origin
    fall = np.where(behind < 0, 5 - 0.15 * behind, 0.05 * behind)
    return flashing * from_decibels(rng.uniform(9, 19, SPOKES).astype(np.float32) - fall)


def _ghosts(power: np.ndarray) -> np.ndarray:
    """What is near and abeam faces the car's flank, and its echo bounces between the two."""
    bins, spokes = np.nonzero(power[: int(_BOUNCE_REACH / BIN_SIZE)])
    ranges, bearings = _RANGES[bins, 0], _BEARINGS[spokes]
    first = power[bins, spokes] * np.sin(2 * np.pi * bearings) ** 4
    twice, thrice = (
        deposit(trips * ranges, bearings, first * from_decibels(_BOUNCE_LOSS_DB * (1 - trips)), 1)
        for trips in (2, 3)
    )
    # Each bounce stretches the echo along the spoke.
    return cv2.dilate(twice + thrice, np.ones((2, 1), np.uint8))


@cache
def _own_echoes() -> np.ndarray:
    """The car's roof, and a tail that rings on behind it."""
    x, y = _RANGES * np.cos(2 * np.pi * _BEARINGS), -_RANGES * np.sin(2 * np.pi * _BEARINGS)
    power = from_decibels(14 - 3 * _RANGES.clip(0, 5) ** 2) + np.zeros_like(x)
    for ahead, left, length, width, decibels in _BODY:
        spread = ((x - ahead) / length) ** 2 + ((y - left) / width) ** 2
        power += from_decibels(decibels - 4.3 * spread.clip(0, 20))
    tail = 24 - 5 * (_RANGES - 2.7) - 4.3 * ((_BEARINGS - 0.5) / 0.012) ** 2
    power += (_RANGES > 2.7) * from_decibels(tail.clip(-60, None))
    power.flags.writeable = False
    return power
