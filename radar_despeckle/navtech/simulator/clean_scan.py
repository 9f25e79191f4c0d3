"""The scan without speckle: what a receiver's counts average to over endless turns."""

import cv2
import numpy as np

from radar_despeckle.navtech.simulator.receiver import Echoes, Receiver, from_decibels, in_steps

_LEVELS = np.arange(-12, 61, 4, dtype=np.float32)  # above these, steps and clipping do not matter
_STEADY_SHARES, _CLUTTER_SHARES = 13, 5
_DRAWS = 4096


def clean_scan(receiver: Receiver, echoes: Echoes, rng: np.random.Generator) -> np.ndarray:
    """Float32 counts. Interference is left out, as it is no part of the scene."""
    steady, clutter, thermal = receiver.mean_powers(echoes)
    total = steady + clutter + thermal
    level = receiver.counts(total)
    # The table is read linearly along all three axes, as planes of level x steady share.
    rows = ((level - _LEVELS[0]) / (_LEVELS[1] - _LEVELS[0])).clip(0, len(_LEVELS) - 1)
    columns = steady / total * (_STEADY_SHARES - 1)
    depth = clutter / (clutter + thermal) * (_CLUTTER_SHARES - 1)
    for index, plane in enumerate(_biases(receiver, rng)):
        bias = cv2.remap(plane, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        level += bias * np.maximum(1 - abs(depth - index), 0)
    return level.clip(0, 255)


def _biases(receiver: Receiver, rng: np.random.Generator) -> np.ndarray:
    """The mean count less the count of the mean power, by clutter share, level and steady share."""
    steady = np.linspace(0, 1, _STEADY_SHARES, dtype=np.float32)[:, None]
    clutter = np.linspace(0, 1, _CLUTTER_SHARES, dtype=np.float32)[:, None, None]
    swing = from_decibels(rng.normal(0, receiver.scintillation_db / 2, _DRAWS))
    draws = rng.standard_normal((receiver.looks, 2, 2, _DRAWS), np.float32)
    power = np.zeros((_CLUTTER_SHARES, _STEADY_SHARES, _DRAWS), np.float32)
    for look in range(receiver.looks):
        for phase, reflector in enumerate((np.sqrt(steady) * swing, 0.0)):
            rough, thermal = (
                draws[0 if receiver.still_clutter else look, phase, 0],
                draws[look, phase, 1],
            )
            speckle = np.sqrt(clutter) * rough + np.sqrt(1 - clutter) * thermal
            power += (np.sqrt((1 - steady) / 2) * speckle + reflector) ** 2
    deviation = receiver.counts(power / receiver.looks) - receiver.floor_counts
    reported = in_steps if receiver.stepped else lambda counts: np.maximum(counts, 0)
    return np.stack([reported(level + deviation).mean(2) - level for level in _LEVELS], 1)
