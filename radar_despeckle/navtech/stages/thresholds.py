"""Which cells of a range x azimuth array of counts hold a reflector."""

import cv2
import numpy as np

BACKGROUND_REACH = 7  # spokes to each side that `background` may draw on
_PATCH = 32, 16  # bins and spokes in which the noise's peak is taken


def noise_peak(counts: np.ndarray) -> float:
    """The height that noise reaches in the scan's quietest patches.

    Unlike a standard deviation, that holds for noise that is clipped at 0 or left by a despeckler.
    """
    bins, spokes = (min(side, size) for side, size in zip(_PATCH, counts.shape, strict=True))
    whole = counts[: len(counts) // bins * bins, : counts.shape[1] // spokes * spokes]
    strips = whole.reshape(-1, bins, whole.shape[1])
    heights = (strips.max(1) - strips.mean(1)).reshape(-1, spokes).max(1)
    return float(np.percentile(heights, 5))


def surroundings(counts: np.ndarray, length: int) -> np.ndarray:
    """8-bit counts without whatever is shorter than `length` bins along its spoke."""
    along = np.ones((length | 1, 1), np.uint8)
    return cv2.morphologyEx(counts, cv2.MORPH_OPEN, along)


def background(
    counts: np.ndarray, cap: np.ndarray, guard: int, training: int, missing: np.ndarray | None
) -> np.ndarray:
    """The mean of each cell's training cells along range, as in cell-averaging CFAR.

    `missing` cells count for nothing in it, and the rest for at most their `cap`: a lorry must not
    hide the person before it.
    """

    def training_sum(cells: np.ndarray) -> np.ndarray:
        outer, inner = (
            cv2.boxFilter(cells, -1, (1, 2 * reach + 1), normalize=False)
            for reach in (guard + training, guard)
        )
        return np.subtract(outer, inner, outer)

    censored = np.minimum(counts, cap)
    if missing is None:
        return training_sum(censored) / (2 * training)
    known = (~missing).astype(np.float32)
    cells = training_sum(known)
    # With too few training cells, the scan's own level nearby is all there is to go by.
    mean = cv2.blur(counts, (2 * BACKGROUND_REACH + 1, 2 * (guard + training) + 1))
    return np.divide(training_sum(censored * known), cells, mean, where=cells >= training / 2)


def crests(counts: np.ndarray) -> np.ndarray:
    """The cells that are higher than those before and behind them. A flat top counts once."""
    crest = np.ones(counts.shape, bool)
    np.greater(counts[1:], counts[:-1], out=crest[1:])
    crest[:-1] &= ~crest[1:]
    return crest


def k_strongest(counts: np.ndarray, floor: float, k: int) -> np.ndarray:
    """The `k` strongest cells of each azimuth, among those above `floor`."""
    k = min(k, len(counts))
    chosen = np.zeros(counts.shape, bool)
    np.put_along_axis(chosen, np.argpartition(counts, -k, axis=0)[-k:], True, axis=0)
    return chosen & (counts > floor)
