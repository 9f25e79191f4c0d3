"""Slices as 8-bit pictures."""

from collections.abc import Iterable

import numpy as np

from radar_despeckle.gpr.swath import Swath


def white_levels(swaths: Iterable[Swath], slices: int) -> np.ndarray:
    """For each slice, the envelope to show as white."""
    samples, peaks = [], []
    for swath in swaths:
        values = swath.values.reshape(-1, slices)
        samples.append(values[:: len(values) // 2000 | 1].copy())  # a view would hold all of it
        peaks.append(values.max(axis=0))
    if not samples:
        return np.ones(slices)
    usual, bright = np.quantile(np.concatenate(samples), [0.5, 0.998], axis=0)
    peak = np.median(peaks, axis=0)
    # Clutter stays dark where nothing stands out, and small targets do not burn out.
    return np.max([bright, 4 * usual, peak / 2], axis=0).clip(1e-12)


def to_grey(slices: np.ndarray, white: np.ndarray) -> np.ndarray:
    """Slices as 8 bits: 0 for no data, and 1 to 255 for nothing up to each slice's `white`."""
    scale = (254 / white).astype(np.float32).reshape(-1, *[1] * (slices.ndim - 1))
    return np.nan_to_num(np.minimum(slices * scale + 1.5, 255), copy=False).astype(np.uint8)
