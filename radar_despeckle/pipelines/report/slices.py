"""Depth slices at a sheet's scale, in which a thin crack still shows."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage

from radar_despeckle.gpr.mapping.chainage import distances
from radar_despeckle.gpr.mapping.grey_levels import to_grey, white_levels
from radar_despeckle.gpr.mapping.gridding import render
from radar_despeckle.gpr.swath import Swath, Window
from radar_despeckle.pipelines.mosaic import Mosaic


class SliceDrawer:
    """Draws 8-bit slices, with one scale for each depth on every sheet."""

    def __init__(self, mosaic: Mosaic, cell: float, finest_step: float) -> None:
        self._mosaic, self._cell = mosaic, cell
        self._slices = mosaic.layout.ground.slices
        self.reduced = cell > max(1.5 * finest_step, mosaic.layout.cell)
        """Whether cells would skip scans. Each then has its strongest echo, and no filter."""
        sample = mosaic.store.every(at_most=32)
        self._white = white_levels(
            map(self._peaks, sample) if self.reduced else sample, self._slices
        )

    def __call__(self, window: Window) -> np.ndarray:
        if not self.reduced:
            return to_grey(self._mosaic.render(window), self._white)
        swaths = map(self._peaks, self._mosaic.store.within(window.bounds))
        return to_grey(render(swaths, window, range(self._slices)), self._white)

    def _peaks(self, swath: Swath) -> Swath:
        """Each value becomes the largest in a cell around it. A few scans a cell are kept."""
        scans, columns, slices = swath.values.shape
        step = max(distances(swath.position)[-1], self._cell) / (scans - 1)
        along = max(round(self._cell / step), 1)
        stride = max(along // 3, 1)
        kept = np.unique([*range(0, scans, stride), scans - 1])
        reach = np.ones(((along + stride - 1) | 1, 1), np.uint8)
        flat = cv2.dilate(swath.values.reshape(scans, -1), reach)
        values = flat[kept].reshape(-1, columns, slices)
        if (across := round(self._cell / swath.column_step)) > 1:
            values = ndimage.maximum_filter1d(values, across | 1, axis=1)
        return replace(
            swath, position=swath.position[kept], heading=swath.heading[kept], values=values
        )
