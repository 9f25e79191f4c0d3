"""Judges CFAR's crests by their neighbours. Arrays are range x azimuth, and levels are counts."""

import cv2
import numpy as np

WALL = 30  # counts above the floor from which an echo hides what is behind it
NEAR = 25.0  # metres within which a wall fills the beam

_BLUR_SPOKES, _BLUR_RANGE = 2, 0.9  # how far to each side one reflector's crests spread
STEP = 1.0  # metres between neighbouring spokes' first echoes at which a surface ends
_GAP, _GAP_SPOKES = 5.0, 32  # the longest that is closed, in metres and in spokes
_BESIDE = np.array([[1, 0, 1]], np.uint8)


def beam_wide(found: np.ndarray, heights: np.ndarray, noise: float) -> np.ndarray:
    """Those of `found` that show on a spoke beside them too, as an echo does and speckle not."""
    return found & (_dilated(heights, _BESIDE) >= noise / 2)


def bridged(found: np.ndarray, glow: np.ndarray, ranges: np.ndarray, pitch: float) -> np.ndarray:
    """`found`, with a point on each spoke across the gaps in the surfaces in open view.

    A barrier fades where the beam grazes it. A gap is closed if the straight line between its ends
    is nearly all in the `glow`, which an opening is not. `pitch` is in radians a spoke.
    """
    spokes = found.shape[1]
    first = np.where(found.any(0), ranges[found.argmax(0)], np.inf)
    starts, ends = (np.flatnonzero(np.roll(first, side) > first + STEP) for side in (-1, 1))
    start, end = (pairs.ravel() for pairs in np.meshgrid(starts, ends))
    width = (end - start) % spokes
    near, far = first[start], first[end] * np.exp(1j * pitch * width)
    gaps = (width > 1) & (width <= _GAP_SPOKES) & (abs(far - near) < _GAP)
    gaps &= (near > 0) & (width * pitch < np.pi / 2)
    start, width, near, far = (values[gaps, None] for values in (start, width, near, far))

    steps = np.minimum(np.arange(1, _GAP_SPOKES), width - 1)
    rays, along = np.exp(-1j * pitch * steps), far - near
    crossings = near * along.imag / (along * rays).imag
    rows = np.interp(crossings, ranges, np.arange(len(ranges))).round().astype(int)
    columns = (start + steps) % spokes
    holes = (np.arange(1, _GAP_SPOKES) < width) & (first[columns] > crossings + STEP)
    lit = holes & glow[rows, columns]
    lit &= (lit.sum(1) >= 0.8 * holes.sum(1))[:, None]
    found = found.copy()
    found[rows[lit], columns[lit]] = True
    return found


def thinned(found: np.ndarray, counts: np.ndarray, near: int, bin_size: float) -> np.ndarray:
    """`found`, with one point for each reflector behind a stronger wall in the `near` first bins.

    Most of those are mirror images, which the beam smears over metres. One could be a road user,
    so its strongest point stays. So does every point in open view.
    """
    reach = max(round(_BLUR_RANGE / bin_size), 1)
    peaks = cv2.convertScaleAbs(counts) * found
    least = int(np.median(counts[::8, ::8])) + WALL
    walls = np.maximum.accumulate(peaks[:near] * (peaks[:near] > least))
    hidden = peaks < walls[(np.arange(len(peaks)) - reach - 1).clip(0, len(walls) - 1)]
    outshone = peaks < _dilated(peaks, np.ones((2 * reach + 1, 2 * _BLUR_SPOKES + 1), np.uint8))
    return found & ~(hidden & outshone)


def _dilated(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """With the turn's two ends joined."""
    side = kernel.shape[1] // 2
    wrapped = cv2.copyMakeBorder(image, 0, 0, side, side, cv2.BORDER_WRAP)
    return cv2.dilate(wrapped, kernel)[:, side:-side]
