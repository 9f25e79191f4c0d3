"""How much of each cell's level is a streak or a ghost.

`clean` is the despeckled scan, and `recent` the scans before it, laid on its cells.
"""

import cv2
import numpy as np

from radar_despeckle.navtech.fusion.levels import Levels, positive

_STREAK_LENGTH = 24.0  # metres; longer than any lorry
_GROUP = 8  # bins that are judged together along a streak
_NEAREST_MIRROR = 3.5  # metres; nearer echoes may be the vehicle's own


def streaks(clean: np.ndarray, recent: np.ndarray, levels: Levels, bin_size: float) -> np.ndarray:
    """A streak is long and new. A wall along a spoke is not new, and a vehicle is not long."""
    now, before = (_sustained(image, bin_size) for image in (clean, recent))
    # The streaks of earlier scans cross this one and raise `before`, hence more than the rise.
    rise = np.minimum(1.5 * (now - before - 0.1 * levels.noise), now - levels.floor)
    bins, spokes = clean.shape
    rise, level = (cv2.resize(image, (spokes, bins)) for image in (rise, now))
    rise *= levels.ramp(clean - level, 2.5, 1.2)  # an echo well above the streak owes it nothing
    known = cv2.dilate(recent, np.ones((3, 3), np.uint8)) - levels.floor
    known *= levels.ramp(known, 1.7, 3.3)
    return positive(np.minimum(rise, clean - levels.floor - known))


def ghosts(clean: np.ndarray, recent: np.ndarray, levels: Levels, ranges: np.ndarray) -> np.ndarray:
    """A ghost is new, and at two or three times the range of a far stronger echo on its spoke.

    A road user could be just there, so a ghost is weakened but stays well above the noise.
    """
    mirrors = cv2.dilate(clean, np.ones((3, 1), np.uint8))
    mirrors[ranges < _NEAREST_MIRROR] = 0
    twice, thrice = (mirrors[np.searchsorted(ranges[:-1], ranges / n)] for n in (2, 3))
    mirror = np.maximum(twice, thrice)
    sure = levels.ramp(np.minimum(mirror - clean, mirror - (levels.floor + 4 * levels.noise)), 2, 4)
    excess = np.minimum(clean - recent, clean - (levels.floor + 2.5 * levels.noise))
    return 0.7 * sure * positive(excess)


def _sustained(image: np.ndarray, bin_size: float) -> np.ndarray:
    """The level that each spoke keeps up for a streak's length, for each group of bins."""
    bins, spokes = image.shape
    groups = max(bins // _GROUP, 1)
    coarse = cv2.resize(cv2.blur(image, (1, _GROUP + 1)), (spokes, groups))
    window = np.ones((int(_STREAK_LENGTH / (_GROUP * bin_size)) | 1, 1), np.uint8)
    return cv2.morphologyEx(cv2.blur(coarse, (1, 3)), cv2.MORPH_OPEN, window, borderValue=0)
