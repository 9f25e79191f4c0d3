"""Judges CFAR's crests by their neighbours. Arrays are range x azimuth, and counts are 8-bit."""

import cv2
import numpy as np

from radar_despeckle.navtech.measures import median
from radar_despeckle.navtech.pieces import pieces

WALL = 30  # counts above the floor from which an echo hides what is behind it
NEAR = 25.0  # metres within which a wall fills the beam

_BLUR_SPOKES, _BLUR_RANGE = 2, 0.9  # how far to each side one reflector's crests spread
STEP = 1.0  # metres between neighbouring spokes' first echoes at which a surface ends
_GAP, _GAP_SPOKES = 5.0, 32  # the longest that is closed, in metres and in spokes


def beam_wide(found: np.ndarray, raised: np.ndarray) -> np.ndarray:
    """Those of `found` with a `raised` cell on a spoke beside them: echoes, and not speckle."""
    return found & (np.roll(raised, 1, 1) | np.roll(raised, -1, 1))


def bridged(found: np.ndarray, glow: np.ndarray, ranges: np.ndarray, pitch: float) -> np.ndarray:
    """`found`, with a point on each spoke across the gaps in the surfaces in open view.

    A barrier fades where the beam grazes it. A gap is closed if the straight line between its ends
    is nearly all in the `glow`, which an opening is not. `pitch` is in radians a spoke.
    """
    spokes = found.shape[1]
    first = np.where(found.any(0), ranges[found.argmax(0)], np.inf)
    starts, ends = (np.roll(first, side) > first + STEP for side in (-1, 1))
    widths = np.arange(2, min(_GAP_SPOKES + 1, spokes))
    start, width = (pairs.ravel() for pairs in np.meshgrid(np.flatnonzero(starts), widths))
    paired = ends[(start + width) % spokes]
    start, width = start[paired], width[paired]
    near, far = first[start], first[(start + width) % spokes] * np.exp(1j * pitch * width)
    gaps = (abs(far - near) < _GAP) & (near > 0) & (width * pitch < np.pi / 2)
    found, gaps = found.copy(), np.flatnonzero(gaps)[:, None]
    for some in pieces(len(gaps), 8 * _GAP_SPOKES):
        gap = gaps[some]
        steps = np.minimum(np.arange(1, _GAP_SPOKES), width[gap] - 1)
        rays, along = np.exp(-1j * pitch * steps), far[gap] - near[gap]
        crossings = near[gap] * along.imag / (along * rays).imag
        rows = np.interp(crossings, ranges, np.arange(len(ranges))).round().astype(int)
        columns = (start[gap] + steps) % spokes
        holes = (np.arange(1, _GAP_SPOKES) < width[gap]) & (first[columns] > crossings + STEP)
        lit = holes & glow[rows, columns]
        lit &= (lit.sum(1) >= 0.8 * holes.sum(1))[:, None]
        found[rows[lit], columns[lit]] = True
    return found


def thinned(found: np.ndarray, counts: np.ndarray, near: int, bin_size: float) -> np.ndarray:
    """`found`, with one point for each reflector behind a stronger wall in the `near` first bins.

    Most of those are mirror images, which the beam smears over metres. One could be a road user,
    so its strongest point stays. So does every point in open view.
    """
    reach = max(round(_BLUR_RANGE / bin_size), 1)
    peaks = counts * found
    least = int(median(counts[::8, ::8])) + WALL
    walls = np.maximum.accumulate(peaks[:near] * (peaks[:near] > least))
    hidden = peaks < walls[(np.arange(len(peaks)) - reach - 1).clip(0, len(walls) - 1)]
    side = _BLUR_SPOKES
    blur = np.ones((2 * reach + 1, 2 * side + 1), np.uint8)
    around = cv2.dilate(cv2.copyMakeBorder(peaks, 0, 0, side, side, cv2.BORDER_WRAP), blur)
    hidden &= peaks < around[:, side:-side]
    return found & ~hidden
