"""Resamples a scan onto an even number of evenly spaced spokes, and deskews it.

Spokes are rows here, so that picking them copies whole runs of memory.
"""

from functools import lru_cache

import cv2
import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist, measured_at, radians_per_turn
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.layouts import NOMINAL_AZIMUTHS
from radar_despeckle.navtech.sensors.recognition import near_nominal
from radar_despeckle.pixels import MAX_SIDE

MAX_BRIDGED_SPOKES = 3  # a longer gap stays black
_MOTION_STRIDE = 8  # motion's shift varies slowly with range, so it is solved at every 8th bin
_UNSEEN = np.float32(-1e6)  # a shift that leads off any scan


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
    return _deskewed(spokes, scan, bearings, twist) if any(twist) else spokes


def _at_bearings(spokes: np.ndarray, scan: Scan, bearings: np.ndarray) -> np.ndarray:
    order, known = _round_the_circle(scan)
    rows = np.interp((bearings - known[1]) % 1 + known[1], known, np.arange(len(known)))
    # Four bins ride in one pixel, which quarters the work.
    bins, fours = spokes.shape[1], -(-spokes.shape[1] // 4)
    source = np.zeros((len(order), 4 * fours), spokes.dtype)
    source[:, :bins] = spokes[order]
    source[order < 0] = 0
    resampled = cv2.remap(
        source.reshape(-1, fours, 4),
        _column_numbers(len(rows), fours),
        np.broadcast_to(rows.astype(np.float32)[:, None], (len(rows), fours)).copy(),
        cv2.INTER_LINEAR,
    )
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


def _deskewed(spokes: np.ndarray, scan: Scan, bearings: np.ndarray, twist: Twist) -> np.ndarray:
    """Each cell at `bearings`, from where the moving radar measured it among the even `spokes`."""
    count, bins = spokes.shape
    knots = -(-bins // _MOTION_STRIDE)
    centres = scan.first_range + ((np.arange(knots) + 0.5) * bins / knots - 0.5) * scan.bin_size
    ranges, bearings = centres.astype(np.float32), bearings.astype(np.float32)[:, None]
    angle = bearings * radians_per_turn(scan)
    x, y = ranges * np.cos(angle), ranges * np.sin(angle)
    measured, seen_at, unswept = measured_at(scan, x, y, twist)
    seen = unswept <= MAX_BRIDGED_SPOKES / len(scan.bearings)
    seen_at -= np.rint(seen_at - bearings)  # within half a turn, so smooth along range
    overlap = count // 2 + 1
    further, rows = (
        cv2.resize(field, (bins, len(bearings)))
        for field in (
            np.where(seen, (measured - ranges) / scan.bin_size, _UNSEEN),
            seen_at * count + (overlap - 0.5),
        )
    )
    further += _column_numbers(len(bearings), bins)
    wrapped = cv2.copyMakeBorder(spokes, overlap, overlap, 0, 0, cv2.BORDER_WRAP)
    return cv2.remap(wrapped, further, rows, cv2.INTER_LINEAR)


@lru_cache(maxsize=4)
def _column_numbers(rows: int, columns: int) -> np.ndarray:
    return np.tile(np.arange(columns, dtype=np.float32), (rows, 1))
