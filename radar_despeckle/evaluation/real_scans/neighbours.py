"""What the previous and next scans saw of a scan's cells: a reference with independent noise."""

from collections.abc import Sequence

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.real_scans.scores import FAR, NEAR
from radar_despeckle.navtech.geometry.motion import beam_crossing

_SPARSE = np.s_[NEAR:FAR:3, ::3]  # enough cells to fit the motion to


def neighbour_means(scans: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each of consecutive scans but the first and last, its two neighbours moved onto it."""
    sharp = [scan.astype(np.float32) for scan in scans]
    soft = [cv2.GaussianBlur(scan, (0, 0), 1.5) for scan in sharp]
    guesses, means = [np.array([speed, 0.0, 0.0]) for speed in range(0, 40, 2)], []
    for now in range(1, len(scans) - 1):
        motion = _fit_motion(soft[now - 1 : now + 2], guesses)
        guesses = [motion]
        before, after = (_moved(sharp[now + lag], motion, lag, np.s_[:, :]) for lag in (-1, 1))
        means.append((before + after) / 2)
    return means


def _fit_motion(three: Sequence[np.ndarray], guesses: Sequence[np.ndarray]) -> np.ndarray:
    try:
        from scipy.optimize import minimize
    except ImportError:
        raise RadarError(
            "scoring scans needs SciPy: in the clone, pip install '.[train]'"
        ) from None

    def mismatch(motion: np.ndarray) -> float:
        moved = [_moved(three[1 + lag], motion, lag, _SPARSE) for lag in (-1, 1)]
        return float(np.square(np.array(moved) - three[1][_SPARSE]).mean())

    start = min(guesses, key=mismatch)
    options = {"initial_simplex": [start, *(start + np.eye(3) / 2)], "maxfev": 45}
    return minimize(mismatch, start, method="Nelder-Mead", options=options).x


def _moved(
    other: np.ndarray, motion: np.ndarray, lag: int, cells: tuple[slice, slice]
) -> np.ndarray:
    """What the scan `lag` turns later saw at `cells`.

    `motion` is bins forward, bins sideways and hundredths of a radian, all per turn.
    """
    bins, spokes = other.shape
    velocity, yaw = complex(motion[0], motion[1]), float(motion[2]) / 100

    def position(time: np.ndarray) -> np.ndarray:
        return time * velocity * _unit(yaw * time / 2)

    ranges = np.arange(bins, dtype=np.float32)[cells[0], None] + 0.5
    turn = (np.arange(spokes, dtype=np.float32)[cells[1]] + 0.5) / spokes
    points = position(turn) + ranges * _unit((2 * np.pi + yaw) * turn)

    def seen_at(time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offset = points - position(time)
        return abs(offset), (np.angle(offset) - yaw * time) / (2 * np.pi) % 1

    seen = beam_crossing(seen_at, lambda turns: lag + turns, lag + turn, rounds=2)
    columns, rows = seen.bearings * spokes - 0.5, seen.ranges - 0.5
    return cv2.remap(other, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _unit(angle: np.ndarray) -> np.ndarray:
    return np.cos(angle) + np.complex64(1j) * np.sin(angle)
