"""What happens to slices as they are drawn: the median filter, then the search for cracks."""

from collections.abc import Sequence

import numpy as np

from radar_despeckle.gpr.cracks.finder import CrackFinder
from radar_despeckle.gpr.imaging.imager import Ground
from radar_despeckle.gpr.mapping.gridding import render
from radar_despeckle.gpr.median_filter import LearnedMedian
from radar_despeckle.gpr.settings import InspectionSettings
from radar_despeckle.gpr.swath import Swath, Window


class Inspection:
    def __init__(
        self, ground: Ground, cell: float, settings: InspectionSettings, policy: np.ndarray | None
    ) -> None:
        """`policy` is the median filter's table, or None for no filter."""
        self._slices = range(ground.slices)
        self._filter = None if policy is None else LearnedMedian(policy)
        finder = CrackFinder(ground, cell, settings.cracks)
        self.finder = finder if settings.find_cracks else None
        self._searcher = None if finder.obstacle() else self.finder
        self.margin = max(
            self._filter.reach if self._filter else 0,
            self._searcher.margin if self._searcher else 0,
        )
        """Cells around a window from which swaths can change what is drawn or found in it."""

    def draw(self, swaths: Sequence[Swath], window: Window, slices: range) -> np.ndarray:
        """Slice x row x column, filtered, with NaN where nothing was measured."""
        margin = self._filter.reach if self._filter else 0
        image, part = _cropped(*self._draw_measured(swaths, window.grown(margin), slices), window)
        framed = np.full((len(image), window.rows, window.columns), np.nan, np.float32)
        top, left = window.offset_of(part)
        framed[:, top : top + part.rows, left : left + part.columns] = image
        return framed

    def draw_tile(self, swaths: Sequence[Swath], tile: Window) -> tuple[np.ndarray, Window, bytes]:
        """Every slice of the part of a tile that may hold data, that part, and its ridge points."""
        image, part = self._draw_measured(swaths, tile.grown(self.margin), self._slices)
        points = b""
        if self._searcher and image.size:
            points = self._searcher.points(image, part, swaths, tile).tobytes()
        return *_cropped(image, part, tile), points

    def _draw_measured(
        self, swaths: Sequence[Swath], window: Window, slices: range
    ) -> tuple[np.ndarray, Window]:
        """Only the rows and columns that hold data: a lane covers a third of its tiles."""
        measured = ~np.isnan(render(swaths, window, range(1))[0])
        rows, columns = (np.flatnonzero(measured.any(axis=axis)).tolist() for axis in (1, 0))
        if not rows:
            return np.zeros((len(slices), 0, 0), np.float32), window.part(0, 0, 0, 0)
        part = window.part(
            rows[0], columns[0], rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1
        )
        image = render(swaths, part, slices)
        return self._filter(image) if self._filter else image, part


def _cropped(image: np.ndarray, part: Window, window: Window) -> tuple[np.ndarray, Window]:
    """What lies within `window` of `image`, which shows `part`."""
    top, left = window.offset_of(part)
    rows = slice(max(-top, 0), max(window.rows - top, 0))
    columns = slice(max(-left, 0), max(window.columns - left, 0))
    image = image[:, rows, columns]
    return image, window.part(max(top, 0), max(left, 0), *image.shape[1:])
