"""The yardsticks that fusion judges echoes by. Levels are fractions of full scale."""

from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.scan import Scan

COUNT = 1 / 255  # about half a decibel


class Levels(NamedTuple):
    floor: float
    noise: float  # standard deviation of a raw cell

    @classmethod
    def of(cls, raw: Scan, clean: Scan) -> "Levels":
        speckle = abs(_far_cells(raw) - _far_cells(clean))
        return cls(floor_of(clean), max(1.25 * float(speckle.mean()), COUNT))

    def ramp(self, values: np.ndarray, start: float, end: float) -> np.ndarray:
        """`ramp`, with its ends in multiples of the noise."""
        return ramp(values, start * self.noise, end * self.noise)


def floor_of(scan: Scan) -> float:
    return float(np.median(_far_cells(scan)))


def ranges_of(scan: Scan) -> np.ndarray:
    return scan.first_range + np.arange(len(scan.counts)) * scan.bin_size


def pitch_of(scan: Scan) -> float:
    """Turns from one spoke to the next."""
    steps = np.diff(scan.bearings)
    return float(np.median(steps)) if steps.any() else 1.0


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 at `start` and 1 at `end`, and level beyond them. Either may be the greater."""
    slope = 1 / (end - start)
    scaled = cv2.addWeighted(values, slope, values, 0, -start * slope)
    return scaled.clip(0, 1, out=scaled)


def _far_cells(scan: Scan) -> np.ndarray:
    """A sample of the farther half of the measured cells, which is mostly noise."""
    sample = np.s_[::5, ::3]
    cells = scan.counts[sample]
    measured = np.broadcast_to(scan.valid, scan.counts.shape)[sample]
    if scan.missing is not None:
        measured = measured & ~scan.missing[sample]
    cells = cells[measured] if measured.any() else cells.ravel()
    return cells[len(cells) // 2 :]
