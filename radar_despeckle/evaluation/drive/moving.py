"""While the radar moves, later scans from other places say what a scan's cells really hold.

No method has seen those scans, and their speckle, streaks and ghosts lie elsewhere.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.evaluation.drive.views import LIT, View, above_floor, scored_cells, working
from radar_despeckle.evaluation.real_scans.scores import COUNTS_PER_DB
from radar_despeckle.navtech.fusion.warp import Warp
from radar_despeckle.navtech.geometry.working_grid import refine
from radar_despeckle.navtech.measures import floor_of, ranges_of
from radar_despeckle.navtech.scan import Scan

WITNESSES, SPACING = 3, 1.0  # later scans, and the metres between them
_OWN_ECHOES = 3.5  # metres within which a witness sees only its own vehicle
_EMPTY, _SOLID_LATER, _SOLID_NOW = 10, 20, 25  # counts above the floor
# Decibels above the floor, and sigmas in metres of range and in spokes.
_PERSON, _CAR = (12, 0.21, 1.2), (15, 1.2, 1.8)
_MOST_MOVERS, _MOVER_GRID, _MOVER_ROOM = 12, (40, 16), (29, 9)


class Question(NamedTuple):
    """A scan with movers planted in it, and which of its working cells hold what."""

    scan: Scan
    cells: dict[str, np.ndarray]  # by the name of the figure

    def answers(self, result: np.ndarray) -> dict[str, np.ndarray]:
        """Whether each of those cells is lit."""
        lit = above_floor(result, working(self.scan)) > LIT
        return {figure: lit[cells] for figure, cells in self.cells.items()}


def question_on(view: View, later: Sequence[View], rng: np.random.Generator) -> Question | None:
    """None if the radar does not get far enough in the `later` views, or loses its way."""
    chain = [view]
    for other in (view, *later):
        if not other.estimate.tracking or len(chain) > WITNESSES:
            break
        if other.metres_from(chain[-1]) >= SPACING:
            chain.append(other)
    if len(chain) <= WITNESSES:
        return None

    scan = working(view.raw)
    seen = np.array([_seen_by(witness, scan, view) for witness in chain[1:]])
    known = scored_cells(scan) & np.isfinite(seen).all(0)
    least, middle, _ = above_floor(np.sort(np.nan_to_num(seen), 0), scan)
    empty = known & (cv2.dilate(middle, np.ones((3, 3), np.uint8)) < _EMPTY)
    solid = known & (least > _SOLID_LATER) & (above_floor(_soft(scan), scan) > _SOLID_NOW)
    echo, movers = _movers(scan, empty, rng)
    cells = {"false_lit": empty & (echo == 0), "solid_lit": solid, "movers_lit": movers}
    return Question(_with_echo(view.raw, echo, floor_of(scan), rng), cells)


def _soft(scan: Scan, sigma: float = 1.0) -> np.ndarray:
    return cv2.GaussianBlur(scan.counts, (0, 0), sigma)


def _seen_by(witness: View, scan: Scan, view: View) -> np.ndarray:
    """What `witness` measured at the cells of `scan`. NaN where it had no view."""
    theirs = working(witness.raw)
    counts = _soft(theirs)
    counts[ranges_of(theirs) < _OWN_ECHOES] = np.nan
    warp = Warp(theirs, witness.estimate, scan, view.estimate)
    warp.align(counts, _soft(scan))
    return warp(counts)


def _movers(
    scan: Scan, empty: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """People and cars by turns, where there is room: amplitude over the floor, and middles."""
    quiet = empty & (above_floor(_soft(scan, 2), scan) < 8)
    room = cv2.erode(quiet.astype(np.uint8), np.ones(_MOVER_ROOM, np.uint8))
    places = np.argwhere(room[:: _MOVER_GRID[0], :: _MOVER_GRID[1]]) * _MOVER_GRID
    bins, spokes = np.ogrid[: len(room), : room.shape[1]]
    echo, middles = np.zeros_like(scan.counts), np.zeros_like(empty)
    for number, (row, column) in enumerate(rng.permutation(places)[:_MOST_MOVERS]):
        decibels, length, width = _CAR if number % 2 else _PERSON
        along, across = (bins - row) * scan.bin_size / length, (spokes - column) / width
        echo += 10 ** (decibels / 20) * np.exp(-(along**2) / 2) * np.exp(-(across**2) / 2)
        middles[row, column] = True
    return echo * (echo > 0.01), middles


def _with_echo(raw: Scan, echo: np.ndarray, floor: float, rng: np.random.Generator) -> Scan:
    """`echo` adds to the measured field with a random phase, so that the noise stays in it."""
    values = raw.filled().counts
    echo = refine(echo, raw.oversampling, len(values))
    touched = np.nonzero(echo)
    phases = np.exp(2j * np.pi * rng.random(echo.shape[1]))[touched[1]]
    field = 10 ** ((255 * values[touched] - floor) / (20 * COUNTS_PER_DB)) + echo[touched] * phases
    values[touched] = (floor + 20 * COUNTS_PER_DB * np.log10(abs(field) + 1e-6)) / 255
    return replace(raw, counts=raw.counts_of(values))
