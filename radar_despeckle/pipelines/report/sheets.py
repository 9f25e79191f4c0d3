"""A survey cut along its chainage into map sheets, with no more cells than a page can hold."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from radar_despeckle.gpr.mapping.chainage import Leg, Located
from radar_despeckle.gpr.swath import Bounds, Window
from radar_despeckle.pipelines.report.track import SPACING, SurveyTrack

SHEETS, SHORTEST_SHEET = 120, 40.0
MEASURED_CELLS = 30e6
"""In all the slices of a page. They set its size; empty cells cost only time."""
_ALL_CELLS, _CELLS_A_SHEET, _WIDEST = 300e6, 20e6, 1400


@dataclass(frozen=True)
class Stretch:
    """Part of a leg, from one chainage to another."""

    leg: int
    start: float
    end: float

    def holds(self, located: Located, beyond: float = 0.0) -> np.ndarray:
        along = (located.chainage >= self.start - beyond) & (located.chainage <= self.end + beyond)
        return along & (located.leg == self.leg)


def plan_sheets(
    track: SurveyTrack, finest_cell: float, slices: int, share: float
) -> dict[Stretch, Window]:
    """`share` is the part of the page's limits that this mosaic may use."""
    outlines = {}
    for stretch in _stretches(track, SHEETS * share):
        points = track.points[stretch.holds(track.located, 2 * SPACING)]
        if len(points):  # or it lies in a gap
            outlines[stretch] = _outline(points, track.route.legs[stretch.leg], stretch, track)
    sizes = np.array([size for _, size, _ in outlines.values()])
    areas = sizes.real * sizes.imag
    measured = min(track.area, areas.sum()) / MEASURED_CELLS
    cell_area = max(
        measured / share, areas.sum() / _ALL_CELLS / share, areas.max() / _CELLS_A_SHEET
    )
    widest = max(sizes.real.max(), sizes.imag.max())
    cell = max(finest_cell, math.sqrt(cell_area * slices), widest / _WIDEST)
    return {
        stretch: Window.centred(
            centre, cell, math.ceil(size.imag / cell), math.ceil(size.real / cell), angle
        )
        for stretch, (centre, size, angle) in outlines.items()
    }


def _stretches(track: SurveyTrack, sheets: float) -> list[Stretch]:
    total = sum(np.ptp(leg.chainage) for leg in track.route.legs)
    stretches = []
    for leg in np.unique(track.located.leg).tolist():
        chainage, offset, _ = (values[track.located.leg == leg] for values in track.located)
        length = max(SHORTEST_SHEET, total / sheets, 2 * np.ptp(offset))
        count = max(math.ceil(np.ptp(chainage) / length - 0.05), 1)
        cuts = np.linspace(chainage.min(), chainage.max(), count + 1).tolist()
        stretches += [Stretch(leg, start, end) for start, end in pairwise(cuts)]
    return stretches


def _outline(
    points: np.ndarray, leg: Leg, stretch: Stretch, track: SurveyTrack
) -> tuple[complex, complex, float]:
    """Centre, width + 1j * height, and angle: along the road if that is a strip, else north up."""
    for angle in (float(np.angle(leg.place(stretch.end) - leg.place(stretch.start))), 0.0):
        west, south, east, north = Bounds.around(points * np.exp(-1j * angle))
        size = complex(east - west, north - south) + 2 * track.half_width * (1 + 1j)
        if size.real > 2 * size.imag:
            break
    return complex(west + east, south + north) / 2 * np.exp(1j * angle), size, angle
