"""From echo power to the logarithmic, speckled counts that a scanning FMCW radar reports."""

import math
from collections.abc import Iterator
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
    return np.exp(np.multiply(decibels, math.log(10) / 10, dtype=np.float32))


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


def in_steps(counts: np.ndarray) -> np.ndarray:
    """The logarithm of an integer amplitude: 0, 6, 9.5, 12, 14..."""
    return 20 * np.log10(np.maximum(np.floor(from_decibels(counts / 2)), 1))


def _oversampled_steps(counts: np.ndarray) -> np.ndarray:
    fine = cv2.resize(counts, (SPOKES, 4 * BINS), interpolation=cv2.INTER_CUBIC)
    return cv2.resize(in_steps(fine), (SPOKES, BINS), interpolation=cv2.INTER_AREA)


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
    # Flaws that the default receiver lacks.
    still_clutter: bool = False  # clutter keeps its speckle from look to look
    scintillation_db: float = 0.0  # spread of a reflector's power from turn to turn
    floor_ripple_db: tuple[float, ...] = (0.0,)  # the floor at evenly spaced ranges
    spoke_jitter_db: float = 0.0  # spread of the floor from spoke to spoke
    interference: float = 0.0  # share of spokes that another radar lights up
    stepped: bool = False  # reports the logarithm of an integer, in bins four times as fine

    def measure(self, echoes: Echoes, rng: np.random.Generator) -> np.ndarray:
        """One noisy scan, as float32 counts from 0 to 255."""
        return next(self.turns(echoes, rng))

    def turns(self, echoes: Echoes, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Scan after scan of the same echoes, each with noise of its own."""
        steady, streaks, ripple = self._steady_streaks_ripple(echoes)
        rough, amplitude = np.sqrt(echoes.diffuse / 2), np.sqrt(steady)
        while True:
            thermal = np.sqrt(ripple * self._spoke_floor(streaks, rng) / 2)
            power = self._power(self._scintillating(amplitude, rng), rough, thermal, rng)
            counts = self.counts(power)
            yield (_oversampled_steps(counts) if self.stepped else counts).clip(0, 255)

    def counts(self, power: np.ndarray) -> np.ndarray:
        """Before any stepping or clipping."""
        return self.floor_counts + 10 * self.counts_per_db * np.log10(np.maximum(power, 1e-6))

    def mean_powers(self, echoes: Echoes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What each cell gets from reflectors, from clutter and from the receiver's own noise."""
        steady, streaks, ripple = self._steady_streaks_ripple(echoes)
        window, beam = (self._unit_energy(blur) for blur in (self.range_blur, self.azimuth_blur))
        return steady, _spread(echoes.diffuse, window**2, beam**2), ripple * (1 + streaks)

    def _steady_streaks_ripple(self, echoes: Echoes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        steady = self._steady_power(echoes.glint)
        streaks = np.minimum((steady + echoes.diffuse).sum(0) * from_decibels(self.streak_db), 300)
        knots = np.linspace(0, BINS, len(self.floor_ripple_db))
        ripple = from_decibels(np.interp(np.arange(BINS), knots, self.floor_ripple_db))
        return steady, streaks, ripple[:, None]

    def _power(
        self, steady: np.ndarray, rough: np.ndarray, thermal: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The mean power over the looks, from the amplitudes of its three sources."""
        window, beam = (self._unit_energy(blur) for blur in (self.range_blur, self.azimuth_blur))
        power = np.zeros_like(steady)
        clutter = [power, power]
        for look in range(self.looks):
            for phase, reflectors in enumerate((steady, 0.0)):  # in phase, then in quadrature
                # The beam correlates clutter between spokes; the receiver's own noise is fresh.
                if look == 0 or not self.still_clutter:
                    scatterers = rough * rng.standard_normal(steady.shape, np.float32)
                    clutter[phase] = _spread(scatterers, np.ones(1, np.float32), beam)
                field = clutter[phase] + thermal * rng.standard_normal(steady.shape, np.float32)
                power += (cv2.filter2D(field, -1, window[:, None]) + reflectors) ** 2
        return power / self.looks

    def _spoke_floor(self, streaks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        floor = 1 + streaks
        if self.interference:
            lit = rng.random(SPOKES) < self.interference
            floor = floor + lit * from_decibels(rng.uniform(0, 18, SPOKES))
        if self.spoke_jitter_db:
            floor = floor * from_decibels(rng.normal(0, self.spoke_jitter_db, SPOKES))
        return floor

    def _scintillating(self, amplitude: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self.scintillation_db:
            return amplitude
        coarse = rng.standard_normal((BINS // 3, SPOKES // 3), np.float32)
        swing = cv2.resize(coarse, (SPOKES, BINS), interpolation=cv2.INTER_CUBIC)
        return amplitude * from_decibels(swing * (self.scintillation_db / 2))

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
