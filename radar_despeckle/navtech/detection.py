"""Which cells of a range x azimuth array of counts hold a reflector."""

import cv2
import numpy as np


def cfar(counts: np.ndarray, threshold: float, guard: int, training: int) -> np.ndarray:
    """Cell-averaging CFAR along range, keeping each crest.

    Counts are logarithmic, so the threshold is added to the training cells' mean.
    """

    def window_sum(reach: int) -> np.ndarray:
        return cv2.boxFilter(counts, -1, (1, 2 * reach + 1), normalize=False)

    background = (window_sum(guard + training) - window_sum(guard)) / (2 * training)
    crest = counts >= cv2.dilate(counts, np.ones((3, 1), np.uint8))
    crest[1:] &= counts[1:] > counts[:-1]  # a flat top counts once
    return crest & (counts > background + threshold)


def k_strongest(counts: np.ndarray, floor: float, k: int) -> np.ndarray:
    """The `k` strongest cells of each azimuth, among those above `floor`."""
    k = min(k, len(counts))
    chosen = np.zeros(counts.shape, bool)
    np.put_along_axis(chosen, np.argpartition(counts, -k, axis=0)[-k:], True, axis=0)
    return chosen & (counts > floor)
