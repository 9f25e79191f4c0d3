"""From echo power to the logarithmic, speckled counts that a scanning FMCW radar reports."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

BINS, SPOKES, BIN_SIZE = 576, 400, 0.173611
GLINT_OVERSAMPLING = 2


class Echoes(NamedTuple):
    """Power as a multiple of the receiver's noise, range x azimuth."""

    glint: np.ndarray  # steady reflectors, on a grid that is GLINT_OVERSAMPLING times as fine
    diffuse: np.ndarray  # rough surfaces, which speckle


def from_decibels(decibels: np.ndarray | float) -> np.ndarray:
    return np.power(10, np.divide(decibels, 10), dtype=np.float32)


def deposit(ranges: np.ndarray, bearings: np.ndarray, power: np.ndarray, fine: int) -> np.ndarray:
    """The strongest scatterer in each cell of a polar grid `fine` times as fine as the radar's."""
    bins, spokes = BINS * fine, SPOKES * fine
    rows = (ranges * (fine / BIN_SIZE)).astype(int)
    columns = np.floor(bearings * spokes).astype(int) % spokes
    grid = np.zeros(bins * spokes, np.float32)
    near = rows < bins
    np.maximum.at(grid, (rows * spokes + columns)[near], power[near].astype(np.float32))
    return grid.reshape(bins, spokes)


def _spread(values: np.ndarray, along_range: np.ndarray, along_azimuth: np.ndarray) -> np.ndarray:
    reach = len(along_azimuth) // 2
    wrapped = cv2.copyMakeBorder(values, 0, 0, reach, reach, cv2.BORDER_WRAP)
    return cv2.sepFilter2D(wrapped, -1, along_azimuth, along_range)[:, reach:-reach]


@dataclass(frozen=True)
class Receiver:
    """The defaults resemble RADIATE's radar."""

    range_blur: float = 1.1  # sigma of the amplitude response, in bins
    azimuth_blur: float = 1.2  # and in spokes
    skirt_db: float = -34.0  # height of the response's side lobes
    skirt_width: float = 3.0  # cells over which they fall by e
    streak_db: float = -56.0  # phase noise: the share of a spoke's power that raises its floor
    looks: int = 2
    counts_per_db: float = 2.4
    floor_counts: float = 24.0

    def measure(self, echoes: Echoes, rng: np.random.Generator) -> np.ndarray:
        """One noisy scan, as float32 counts from 0 to 255."""
        steady = self._steady_power(echoes.glint)
        floor = 1 + np.minimum(
            (steady + echoes.diffuse).sum(0) * from_decibels(self.streak_db), 300
        )
        rough, thermal = np.sqrt(echoes.diffuse / 2), np.sqrt(floor / 2)
        window, beam = (self._unit_energy(blur) for blur in (self.range_blur, self.azimuth_blur))
        power = np.zeros_like(steady)
        for _ in range(self.looks):
            for reflectors in (np.sqrt(steady), 0.0):  # in phase, then in quadrature
                clutter, noise = rng.standard_normal((2, *steady.shape), np.float32)
                # The beam correlates clutter between spokes; the receiver's own noise is fresh.
                field = _spread(rough * clutter, np.ones(1), beam) + thermal * noise
                power += (cv2.filter2D(field, -1, window[:, None]) + reflectors) ** 2
        decibels = 10 * np.log10(np.maximum(power / self.looks, 1e-6))
        return (self.floor_counts + self.counts_per_db * decibels).clip(0, 255)

    def _steady_power(self, glint: np.ndarray) -> np.ndarray:
        cells = np.arange(-40, 41) / GLINT_OVERSAMPLING
        skirt = from_decibels(self.skirt_db) * np.exp(-abs(cells) / self.skirt_width)
        along_range, along_azimuth = (
            np.exp(-((cells / blur) ** 2)) + skirt for blur in (self.range_blur, self.azimuth_blur)
        )
        fine = _spread(glint, along_range, along_azimuth)
        return cv2.resize(fine, (SPOKES, BINS), interpolation=cv2.INTER_AREA)

    @staticmethod
    def _unit_energy(blur: float) -> np.ndarray:
        taps = np.exp(-0.5 * (np.arange(-5, 6) / blur) ** 2)
        return (taps / np.linalg.norm(taps)).astype(np.float32)
