"""The yardsticks that fusion judges echoes by. Levels are fractions of full scale."""

from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.measures import COUNT, far_cells, floor_of
from radar_despeckle.navtech.scan import Scan


class Levels(NamedTuple):
    floor: float
    noise: float  # standard deviation of a raw cell

    @classmethod
    def of(cls, raw: Scan, clean: Scan) -> "Levels":
        speckle = abs(far_cells(raw) - far_cells(clean))
        return cls(floor_of(clean), max(1.25 * float(speckle.mean()), COUNT))

    def ramp(self, values: np.ndarray, start: float, end: float) -> np.ndarray:
        """`ramp`, with its ends in multiples of the noise."""
        return ramp(values, start * self.noise, end * self.noise)


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 at `start` and 1 at `end`, and level beyond them. Either may be the greater."""
    slope = 1 / (end - start)
    scaled = cv2.addWeighted(values, slope, values, 0, -start * slope)
    return scaled.clip(0, 1, out=scaled)


def positive(values: np.ndarray) -> np.ndarray:
    """`np.maximum(values, 0)`, four times as quick."""
    return cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO)[1]
