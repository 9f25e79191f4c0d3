"""Resamples a scan onto an even number of evenly spaced spokes.

Spokes are rows here, so that picking them copies whole runs of memory.
"""

import cv2
import numpy as np

from radar_despeckle.navtech.geometry.deskew import MAX_BRIDGED_SPOKES, deskewed
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.pieces import pieces
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.layouts import NOMINAL_AZIMUTHS
from radar_despeckle.navtech.sensors.recognition import near_nominal
from radar_despeckle.pixels import MAX_SIDE


def even_spokes(scan: Scan, twist: Twist) -> np.ndarray:
    """Spokes x range bins, with encoder angles, dropped spokes and the radar's motion taken out.

    Spoke j of n is at (j + 0.5) / n of a turn.
    """
    bins, count = scan.counts.shape
    if not scan.valid.any():
        return np.zeros((2, bins), scan.counts.dtype)
    spokes = cv2.transpose(scan.counts)
    # One grid, and so one Cartesian table, though the count varies. It is finer, so that
    # interpolating again does not blur, and leaves room for the half turns that motion adds.
    finer = min(2 * (NOMINAL_AZIMUTHS if near_nominal(count) else count), MAX_SIDE // 2)
    bearings = (np.arange(finer) + 0.5) / finer
    if not (scan.evenly_spaced and count % 2 == 0 and scan.valid.all() and count <= finer):
        spokes = _at_bearings(spokes, scan, bearings)
    return deskewed(spokes, scan, bearings, twist) if any(twist) else spokes


def _at_bearings(spokes: np.ndarray, scan: Scan, bearings: np.ndarray) -> np.ndarray:
    order, known = _round_the_circle(scan)
    rows = np.interp((bearings - known[1]) % 1 + known[1], known, np.arange(len(known)))
    # Four bins ride in one pixel, which quarters the work.
    bins, fours = spokes.shape[1], -(-spokes.shape[1] // 4)
    source = np.zeros((len(order), 4 * fours), spokes.dtype)
    source[:, :bins] = spokes[order]
    source[order < 0] = 0
    resampled = np.empty((len(rows), fours, 4), spokes.dtype)
    for sector in pieces(len(rows), fours):
        x, y = np.empty((2, *resampled[sector].shape[:2]), np.float32)
        x[:], y[:] = np.arange(fours, dtype=np.float32), rows[sector, None].astype(np.float32)
        cv2.remap(source.reshape(-1, fours, 4), x, y, cv2.INTER_LINEAR, resampled[sector])
    return resampled.reshape(len(rows), -1)[:, :bins]


def _round_the_circle(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """One turn of valid spokes' numbers and their bearings, with a spoke of overlap at each end,
    and a black spoke, numbered -1, on each side of a gap too long to bridge."""
    order = np.flatnonzero(scan.valid)
    order = order[scan.bearings[order] < scan.bearings[order[0]] + 1]
    bearings = scan.bearings[order]
    steps = np.sort(np.diff(scan.bearings, append=scan.bearings[0] + 1))
    step = max(float(steps[len(steps) // 2]), 1 / MAX_SIDE)
    following = np.append(bearings[1:], bearings[0] + 1)
    gaps = np.flatnonzero(following - bearings > (MAX_BRIDGED_SPOKES + 1.5) * step)
    if gaps.size:
        gap_ends = np.column_stack([bearings[gaps] + step, following[gaps] - step]).ravel()
        bearings = np.insert(bearings, gaps.repeat(2) + 1, gap_ends)
        order = np.insert(order, gaps.repeat(2) + 1, -1)
    return (
        np.concatenate([order[-1:], order, order[:1]]),
        np.concatenate([bearings[-1:] - 1, bearings, bearings[:1] + 1]),
    )
