"""The echoes that a scan is matched by: its local maxima, each with the shape of its blob."""

from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.geometry.motion import radians_per_turn
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.layouts import NOMINAL_AZIMUTHS

MIN_RANGE, MAX_RANGE = 6.0, 120.0  # metres. The vehicle's own echoes lie nearer.
_MOST_PEAKS = 600
_THRESHOLD = 4.0  # standard deviations of the smoothed noise
_BACKGROUND_BINS = 49
_REACH = 2  # cells to each side over which a peak's curvature is taken
_SCATTER = 0.25  # how far a peak strays from scan to scan, as a share of its width
_LEAST_SCATTER = 0.15  # metres


class Peaks(NamedTuple):
    """Strongest first. Vectors are complex: forward + 1j * left, as the radar stood at `times`."""

    points: np.ndarray  # metres
    times: np.ndarray  # seconds from the middle of the turn
    axes: np.ndarray  # 2 x peaks: the error ellipse's axes, each one over its sigma long


def find_peaks(scan: Scan) -> Peaks:
    scan = scan.coarsened(scan.oversampling)
    image, bearings = _contrast(scan)
    first = max(_REACH, int(np.ceil((MIN_RANGE - scan.first_range) / scan.bin_size)))
    cells = _maxima(image, first)
    spoke = cells % len(bearings) * len(scan.valid) // len(bearings)
    cells = cells[scan.valid[spoke]][:_MOST_PEAKS]
    rows, columns = np.divmod(cells, image.shape[1])

    def at(down: int, right: int) -> np.ndarray:
        return image.take(cells + (down * image.shape[1] + right))

    height = at(0, 0)
    ranges = scan.first_range + scan.bin_size * (rows + _vertex(at(-1, 0), height, at(1, 0)))
    spokes = columns + _vertex(at(0, -1), height, at(0, 1))
    turns = np.interp(spokes, np.arange(len(bearings)), bearings)
    outwards = np.exp(1j * radians_per_turn(scan) * turns)

    # Curvature over height is one over the width squared. Along a wall it is nearly zero.
    n = _REACH
    along, across = n * scan.bin_size, n * ranges * radians_per_turn(scan) / len(bearings)
    radial = (2 * height - at(-n, 0) - at(n, 0)) / (height * along**2)
    lateral = (2 * height - at(0, -n) - at(0, n)) / (height * across**2)
    mixed = (at(n, -n) + at(-n, n) - at(n, n) - at(-n, -n)) / (4 * height * along * across)
    skew = (radial - lateral) / 2 + 1j * mixed
    curvatures = np.maximum((radial + lateral) / 2 + np.outer((1, -1), abs(skew)), 0.02)
    sigmas = np.sqrt(_SCATTER**2 / curvatures + _LEAST_SCATTER**2)
    axes = np.outer((1, 1j), outwards * np.exp(0.5j * np.angle(skew))) / sigmas
    return Peaks(ranges * outwards, scan.time_at(turns) - scan.start - scan.period / 2, axes)


def _contrast(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """The scan smoothed, less streaks along its spokes and rings across them; its bearings."""
    bins = max(1, int((MAX_RANGE - scan.first_range) / scan.bin_size))
    image, bearings = scan.filled().counts[:bins], scan.bearings
    if len(bearings) > 1.5 * NOMINAL_AZIMUTHS:  # the beam is no narrower for more spokes
        image = cv2.resize(image, (NOMINAL_AZIMUTHS, len(image)), interpolation=cv2.INTER_AREA)
        bearings = cv2.resize(bearings[None], (NOMINAL_AZIMUTHS, 1))[0]
    smooth = cv2.GaussianBlur(image, (5, 5), sigmaX=0.9, sigmaY=1.2)
    smooth -= cv2.blur(smooth, (1, _BACKGROUND_BINS))
    smooth -= cv2.reduce(smooth, 1, cv2.REDUCE_AVG)
    return smooth, bearings


def _maxima(image: np.ndarray, first_row: int) -> np.ndarray:
    """Flat indices, strongest first. The turn's two ends are a period apart, so do not meet."""
    sample = abs(image[::7, ::7]).ravel()
    noise = 1.48 * np.partition(sample, len(sample) // 2)[len(sample) // 2]
    peaked = (image >= cv2.dilate(image, np.ones((5, 3)))) & (image > _THRESHOLD * noise + 1e-3)
    peaked[:first_row] = peaked[-_REACH:] = peaked[:, :_REACH] = peaked[:, -_REACH:] = False
    cells = np.flatnonzero(peaked)
    return cells[np.argsort(-image.take(cells), kind="stable")]


def _vertex(before: np.ndarray, peak: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the parabola through three cells is highest, in cells from the middle one."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-9)
