"""Four figures for a despeckler on real scans, which have no clean reference.

Scans are uint8 counts on the working grid. Blur wins `next_scan` and `floor_noise`, and doing
nothing wins `peak_loss`, so read the four together.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from radar_despeckle.errors import RadarError

COUNTS_PER_DB = 2.0
NEPERS = float(255 / (20 * COUNTS_PER_DB) * np.log(10))  # of amplitude, in a scan's full scale
NEAR, FAR = 30, -31  # the bins in between are scored
TARGET_DB, TARGET_SPACING, TARGET_BLUR = 9.0, (32, 8), 1.2
FALSE_ALARMS = 0.01
SMALLEST = 256, 64


class ScanScorer:
    """`neighbours` holds, for each scan but the first and last, what its two neighbours saw."""

    def __init__(self, scans: Sequence[np.ndarray], neighbours: Sequence[np.ndarray] = ()) -> None:
        self._scans, self._neighbours = scans, neighbours
        self._quiet = [quiet_cells(scan) for scan in scans]
        self._reflectors = [isolated_reflectors(scan) for scan in scans]
        rng = np.random.default_rng(0)
        self._planted = [_plant(s, q, rng) for s, q in zip(scans, self._quiet, strict=True)]

    def __call__(self, despeckle: Callable[[np.ndarray], np.ndarray]) -> dict[str, float]:
        outputs = [despeckle(scan).astype(np.float32) for scan in self._scans]
        figures = {}
        if self._neighbours:
            pairs = zip(outputs[1:-1], self._neighbours, strict=True)
            figures["next_scan"] = np.mean([np.square(a - b)[NEAR:FAR] for a, b in pairs]) ** 0.5
        floor = np.array([_contrast(output) for output in outputs])[np.array(self._quiet)]
        changes = abs(np.array(outputs) - self._scans)[np.array(self._reflectors)]
        targets = np.concatenate([_contrast(despeckle(s))[where] for s, where in self._planted])
        figures["floor_noise"] = floor.std()
        figures["peak_loss"] = _mean(changes)
        figures["weak_found"] = _mean(targets > np.quantile(floor, 1 - FALSE_ALARMS))
        return {name: float(value) for name, value in figures.items()}


def quiet_cells(scan: np.ndarray) -> np.ndarray:
    """The tenth of the scan, away from the radar, with the least echo nearby."""
    if scan.shape[0] < SMALLEST[0] or scan.shape[1] < SMALLEST[1]:
        raise RadarError(f"scans need at least {SMALLEST[0]} working bins and {SMALLEST[1]} spokes")
    level = cv2.dilate(cv2.blur(scan.astype(np.float32), (9, 33)), np.ones((33, 9), np.uint8))
    quiet, scored = np.zeros(scan.shape, bool), level[4 * NEAR : FAR]
    quiet[4 * NEAR : FAR] = scored <= np.quantile(scored, 0.1)
    return quiet


def isolated_reflectors(scan: np.ndarray) -> np.ndarray:
    soft = cv2.GaussianBlur(scan.astype(np.float32), (0, 0), 0.7)
    highest = soft == cv2.dilate(soft, np.ones((13, 13), np.uint8))
    highest[:NEAR] = highest[FAR:] = False
    return highest & (soft > cv2.medianBlur(scan, 13) + 35.0)


def _plant(
    scan: np.ndarray, quiet: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The scan with faint targets added coherently to its quiet cells, and where they are."""
    (bins, spokes), (down, across) = scan.shape, TARGET_SPACING
    where = np.zeros_like(quiet)
    where[::down, ::across] = quiet[::down, ::across]
    noise = 10 ** (scan / (20 * COUNTS_PER_DB))
    heights = where * np.sqrt(cv2.blur(noise**2, (5, 33))) * 10 ** (TARGET_DB / 20)
    response = np.exp(-0.5 * (np.arange(-4, 5) / TARGET_BLUR) ** 2)
    echo = cv2.sepFilter2D(heights, -1, response, response)
    turns = rng.random((bins // down + 1 + (bins % down > down // 2), spokes))
    phase = np.exp(2j * np.pi * turns)[(np.arange(bins) + down // 2) // down]
    counts = 20 * COUNTS_PER_DB * np.log10(abs(noise * phase + echo) + 1e-6)
    return np.rint(np.where(echo > 1e-3, counts, scan)).clip(0, 255).astype(np.uint8), where


def _contrast(scan: np.ndarray) -> np.ndarray:
    values = scan.astype(np.float32)
    return values - cv2.blur(values, (1, 65))


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else float("nan")
