"""How long a pulse takes from an antenna to a point in the ground."""

import numpy as np

LIGHT_SPEED = 0.299792458
"""Metres a nanosecond."""


def wavelength(frequency: float, permittivity: float = 1.0) -> float:
    """Metres, for a frequency in MHz."""
    return float(1000 * LIGHT_SPEED / (frequency * permittivity**0.5))


def travel_time(reach: np.ndarray, depth: float, height: float, permittivity: float) -> np.ndarray:
    """One-way nanoseconds to points `reach` metres aside and `depth` below the surface.

    The ray bends at the surface by Snell's law. An antenna on the ground radiates straight into it.
    """
    index = permittivity**0.5
    if height == 0:
        return index * np.hypot(reach, depth) / LIGHT_SPEED
    # Where a ray lands follows from where it enters, so shoot a fan and read it backwards.
    entry = np.linspace(0, 1, 256) ** 2 * max(float(np.max(reach)), height)
    in_air = np.hypot(entry, height)
    sine = entry / in_air / index
    in_ground = depth / np.sqrt(1 - sine**2)
    return np.interp(reach, entry + in_ground * sine, in_air + index * in_ground) / LIGHT_SPEED


def least_time(
    reach: np.ndarray | float, depth: np.ndarray, height: np.ndarray, index: np.ndarray
) -> np.ndarray:
    """`travel_time` for many grounds at once, each with a refractive index and a few points."""
    entry = np.zeros(np.broadcast(reach, depth, height, index).shape)
    for halving in range(1, 11):
        trial = entry + reach / 2**halving
        rest = reach - trial
        short = trial**2 * (rest**2 + depth**2) < (index * rest) ** 2 * (trial**2 + height**2)
        entry = np.where(short & (height > 0), trial, entry)
    return (np.hypot(entry, height) + index * np.hypot(reach - entry, depth)) / LIGHT_SPEED


def air_gap(height: float, frequency: float) -> float:
    """Within a tenth of a wavelength an antenna couples to the ground: no ray runs through air."""
    return height if height > wavelength(frequency) / 10 else 0.0
