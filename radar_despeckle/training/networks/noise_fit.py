"""The simulated receiver whose noise is most like a real radar's, found from its scans alone.

A receiver's noise is independent between spokes, while echoes span several. So in quiet cells,
what a spoke does not share with its two neighbours is noise.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.real_scans.scores import quiet_cells
from radar_despeckle.navtech.simulator.receiver import (
    BINS,
    GLINT_OVERSAMPLING,
    SPOKES,
    Echoes,
    Receiver,
)

LEAST_NOISE = 1.0  # counts
_ROUNDS = 6


class Noise(NamedTuple):
    level: float  # counts
    spread: float
    correlation: float  # between neighbouring range bins
    skew: float


def measure_noise(scans: Sequence[np.ndarray]) -> Noise:
    """From uint8 scans on the working grid."""
    return _noise(np.hstack([_views(scan)[:, quiet_cells(scan)] for scan in scans]))


def _views(scan: np.ndarray) -> np.ndarray:
    """Each cell's count, its noise, the previous bin's noise, and its height over a wide mean."""
    counts = scan.astype(np.float32)
    own = (counts - (np.roll(counts, 1, 1) + np.roll(counts, -1, 1)) / 2) / 1.5**0.5
    return np.array([counts, own, np.roll(own, 1, 0), counts - cv2.blur(counts, (9, 17))])


def _noise(views: np.ndarray) -> Noise:
    level, own, previous, height = views.reshape(4, -1)
    spread = max(float(own.std()), 1e-3)
    correlation = float((own * previous).mean()) / spread**2
    # Speckle's tail points down, so the top is clipped against stray echoes.
    skew = float((np.minimum(height / spread, 2.5) ** 3).mean())
    return Noise(float(level.mean()), spread, correlation, skew)


def fit_receiver(noise: Noise) -> Receiver:
    if noise.spread < LEAST_NOISE:
        raise RadarError(
            f"the quiet cells of these scans vary by {noise.spread:.2f} of 255 counts, too little "
            "to learn from: they are thresholded or filtered already, or full_scale is too high"
        )
    kinds = product((1, 2, 4), (False, True))
    fits = [_fitted(Receiver(looks=looks, stepped=stepped), noise) for looks, stepped in kinds]
    return min(fits, key=lambda fit: _mismatch(_noise_of(fit), noise))


def _fitted(receiver: Receiver, wanted: Noise) -> Receiver:
    """Each of three settings governs one statistic, so correcting them all in turn converges."""
    receiver = replace(receiver, floor_counts=wanted.level)
    for _ in range(_ROUNDS):
        got = _noise_of(receiver)
        gain = receiver.counts_per_db * wanted.spread / got.spread
        blur = receiver.range_blur * _width(wanted.correlation) / _width(got.correlation)
        receiver = replace(
            receiver,
            floor_counts=receiver.floor_counts + wanted.level - got.level,
            counts_per_db=min(max(gain, 0.2), 10),
            range_blur=min(max(blur, 0.3), 3),
        )
    return receiver


def _width(correlation: float) -> float:
    """Proportional to the sigma of a Gaussian response that gives this correlation."""
    return float(-np.log(np.clip(correlation, 0.01, 0.99))) ** -0.5


def _noise_of(receiver: Receiver) -> Noise:
    fine = BINS * GLINT_OVERSAMPLING, SPOKES * GLINT_OVERSAMPLING
    nothing = Echoes(np.zeros(fine, np.float32), np.zeros((BINS, SPOKES), np.float32))
    scan = receiver.measure(nothing, np.random.default_rng(0))
    return _noise(_views(np.rint(scan)))


def _mismatch(got: Noise, wanted: Noise) -> float:
    scales = wanted.spread, wanted.spread, 1, 1
    return float(np.square(np.subtract(got, wanted) / scales).sum())
