"""Keeps whatever moves in the picture: at once, where it is now, and nowhere else."""

import cv2
import numpy as np

from radar_despeckle.navtech.fusion.levels import Levels, positive, ramp
from radar_despeckle.navtech.fusion.memory import Memory


def with_movers(
    memory: Memory, raw: np.ndarray, clean: np.ndarray, past: np.ndarray, levels: Levels
) -> np.ndarray:
    """The picture in `memory`, put right where this scan differs from the `past`."""
    # A point's echo is wider than the noise across spokes, and no longer along them.
    points = cv2.GaussianBlur(raw, (7, 3), sigmaX=1.2, sigmaY=0.5)
    expected = np.maximum(past, levels.floor)

    # What has left leaves no trail: only a long-steady cell may show brighter than it is now.
    headroom = 0.55 * levels.noise * ramp(memory.scans, 2, 8)
    picture = np.minimum(memory.picture(levels), np.maximum(clean, points) + headroom)
    # What has arrived is not averaged down.
    picture += levels.ramp(clean - expected, 1.0, 1.45) * (clean - picture)

    # The despeckler dims a faint point, such as a person, since one scan cannot tell it from the
    # clutter. Where there is none, now or before, the point gets its measured height back.
    background = cv2.blur(clean, (1, 21))
    quiet = levels.ramp(cv2.blur(cv2.absdiff(clean, background), (11, 31)), 0.44, 0.3)
    faint = levels.ramp(points - np.maximum(expected, background), 1.2, 1.35) * quiet
    height = np.minimum(
        cv2.GaussianBlur(raw, (5, 3), sigmaX=0.7, sigmaY=0.5), expected + 2.2 * levels.noise
    )
    return picture + faint * positive(height - picture)
