"""Resamples a scan onto an even number of evenly spaced spokes, as if the radar had stood still."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from radar_despeckle.navtech.motion import Twist, radians_per_turn, sighting
from radar_despeckle.navtech.recognition import NOMINAL_AZIMUTHS, near_nominal
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.pixels import MAX_SIDE

MAX_BRIDGED_SPOKES = 3  # a longer gap stays black
_MOTION_STRIDE = 8  # motion's shift varies slowly with range, so it is solved at every 8th bin


def rectify(scan: Scan, twist: Twist) -> Scan:
    """The scan with encoder angles, dropped spokes and the radar's motion taken out."""
    moving = any(twist)
    bins, spokes = scan.counts.shape
    if not scan.valid.any():
        return replace(scan, counts=np.zeros((bins, 2), scan.counts.dtype))
    if scan.evenly_spaced and spokes % 2 == 0 and scan.valid.all() and not moving:
        return scan
    if near_nominal(spokes):  # one grid, and so one Cartesian table, though the count varies
        spokes = NOMINAL_AZIMUTHS
    spokes = min(2 * spokes, MAX_SIDE)  # finer, so that interpolating twice does not blur
    bearings = (np.arange(spokes) + 0.5) / spokes
    counts, known = _spokes_round_the_circle(scan)

    def column_at(turns: np.ndarray) -> np.ndarray:
        within = (turns - known[1]) % 1 + known[1]
        return np.interp(within, known, np.arange(len(known))).astype(np.float32)

    rows = _row_numbers(bins, spokes)
    if moving:
        row_shift, seen_at, seen = _motion_shift(scan, bearings, twist)
        rows, columns = rows + row_shift, np.where(seen, column_at(seen_at), np.float32(-2))
    else:
        columns = np.tile(column_at(bearings), (bins, 1))
    return replace(
        scan,
        counts=cv2.remap(counts, columns, rows, cv2.INTER_LINEAR),
        bearings=bearings,
        evenly_spaced=True,
        valid=np.ones(spokes, bool),
        missing=None,
    )


@lru_cache(maxsize=2)
def _row_numbers(bins: int, spokes: int) -> np.ndarray:
    return np.arange(bins, dtype=np.float32)[:, None].repeat(spokes, 1)


def _spokes_round_the_circle(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """One turn of valid spokes and their bearings, with a spoke of overlap at each end, and a
    black spoke on each side of a gap too long to bridge."""
    spokes = np.flatnonzero(scan.valid)
    spokes = spokes[scan.bearings[spokes] < scan.bearings[spokes[0]] + 1]
    bearings = scan.bearings[spokes]
    step = max(float(np.median(np.diff(scan.bearings, append=scan.bearings[0] + 1))), 1 / MAX_SIDE)
    following = np.append(bearings[1:], bearings[0] + 1)
    gaps = np.flatnonzero(following - bearings > (MAX_BRIDGED_SPOKES + 1.5) * step)
    gap_ends = np.column_stack([bearings[gaps] + step, following[gaps] - step]).ravel()
    bearings = np.insert(bearings, gaps.repeat(2) + 1, gap_ends)
    spokes = np.pad(np.insert(spokes, gaps.repeat(2) + 1, -1), 1, mode="wrap")
    counts = scan.counts.take(spokes, axis=1)
    counts[:, spokes < 0] = 0
    return counts, np.concatenate([[bearings[-1] - 1], bearings, [bearings[0] + 1]])


def _motion_shift(
    scan: Scan, bearings: np.ndarray, twist: Twist
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each still cell: how many bins further out it was measured, at what bearing, and if."""
    bins = len(scan.counts)
    knots = -(-bins // _MOTION_STRIDE)
    centres = scan.first_range + ((np.arange(knots) + 0.5) * bins / knots - 0.5) * scan.bin_size
    ranges, bearings = centres.astype(np.float32)[:, None], bearings.astype(np.float32)
    angle = bearings * radians_per_turn(scan)
    measured, seen_at, doubt = sighting(scan, ranges * np.cos(angle), ranges * np.sin(angle), twist)
    seen = doubt <= MAX_BRIDGED_SPOKES / len(scan.bearings)
    row_shift, turn, swept = (
        cv2.resize(field.astype(np.float32), (len(bearings), bins))
        for field in (
            (measured - ranges) / scan.bin_size,
            (seen_at - bearings + 0.5) % 1 - 0.5,
            seen,
        )
    )
    return row_shift, bearings + turn, swept > 0.5
