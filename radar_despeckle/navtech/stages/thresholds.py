"""Which cells of a range x azimuth array of counts hold a reflector."""

import cv2
import numpy as np


def cfar(
    counts: np.ndarray, threshold: float, guard: int, training: int, missing: np.ndarray | None
) -> np.ndarray:
    """Cell-averaging CFAR along range, keeping each crest.

    Counts are logarithmic, so the threshold is added to the training cells' mean. `missing` cells
    count for nothing in that mean.
    """

    def training_sum(cells: np.ndarray) -> np.ndarray:
        outer, inner = (
            cv2.boxFilter(cells, -1, (1, 2 * reach + 1), normalize=False)
            for reach in (guard + training, guard)
        )
        return outer - inner

    if missing is None:
        background = training_sum(counts) / (2 * training)
    else:
        known = (~missing).astype(np.float32)
        cells = training_sum(known)
        # With too few training cells, the scan's own level nearby is all there is to go by.
        background = cv2.blur(counts, (15, 2 * (guard + training) + 1))
        np.divide(training_sum(counts * known), cells, background, where=cells >= training / 2)
    crest = counts >= cv2.dilate(counts, np.ones((3, 1), np.uint8))
    crest[1:] &= counts[1:] > counts[:-1]  # a flat top counts once
    return crest & (counts > background + threshold)


def k_strongest(counts: np.ndarray, floor: float, k: int) -> np.ndarray:
    """The `k` strongest cells of each azimuth, among those above `floor`."""
    k = min(k, len(counts))
    chosen = np.zeros(counts.shape, bool)
    np.put_along_axis(chosen, np.argpartition(counts, -k, axis=0)[-k:], True, axis=0)
    return chosen & (counts > floor)
