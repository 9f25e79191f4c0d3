"""A Cartesian image for people: with contrast, a colour map and range rings."""

import cv2
import numpy as np

from radar_despeckle.navtech.geometry.cartesian import Grid
from radar_despeckle.navtech.scan import Scan

_BLACK, _WHITE = -6, 80  # counts above the raw scan's median
_RING_SPACINGS, _MOST_RINGS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000), 5
_GREY = 150, 150, 150


def draw_view(cartesian: np.ndarray, raw: Scan, grid: Grid | None) -> np.ndarray:
    """8-bit BGR. The contrast comes from `raw`, so that all views of one scan compare fairly."""
    raw.require_scale()
    black, white = 0.0, raw.full_scale
    if raw.polar:
        sample = raw.counts[::4, raw.valid][:, ::4] if raw.valid.any() else raw.counts[:1]
        floor, count = float(np.median(sample)), raw.full_scale / 255
        black, white = max(floor + _BLACK * count, 0), floor + _WHITE * count
    gain = 255 / (white - black)
    grey = cv2.addWeighted(cartesian, gain, cartesian, 0, -black * gain, dtype=cv2.CV_8U)
    view = cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO)
    if grid:
        _draw_rings(view, grid)
    return view


def _draw_rings(view: np.ndarray, grid: Grid) -> None:
    reach, middle = grid.size * grid.resolution / 2, grid.size // 2
    spacing = next((s for s in _RING_SPACINGS if reach / s <= _MOST_RINGS + 0.01), 10_000)
    size = grid.size / 1400
    for metres in range(spacing, round(reach) + 1, spacing):
        radius = round(metres / grid.resolution)
        cv2.circle(view, (middle, middle), radius, _GREY, max(round(size), 1), cv2.LINE_AA)
        corner = middle + round(0.71 * radius + 6 * size), middle - round(0.71 * radius)
        cv2.putText(view, f"{metres} m", corner, 0, size, _GREY, max(round(size), 1), cv2.LINE_AA)
