"""Speckle multiplies, so an area that is too dark for the networks can be brightened for them."""

import cv2
import numpy as np

DARK = 0.1  # of white
_WINDOW = 15, 15


def darkness(values: np.ndarray) -> np.ndarray:
    """What to divide an image by so that no area is darker than `DARK`: 1 wherever none is."""
    values = abs(values)
    level = cv2.blur(cv2.blur(values, _WINDOW), _WINDOW)
    # A closing follows the edge of a bright area, which the mean spreads into the dark.
    cv2.min(level, cv2.morphologyEx(values, cv2.MORPH_CLOSE, np.ones(_WINDOW, np.uint8)), level)
    level /= DARK
    cv2.max(level, values, level)  # a lone target stops at white
    return level.clip(1e-9, 1, out=level)
