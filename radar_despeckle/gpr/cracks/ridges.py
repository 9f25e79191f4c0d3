"""Points on thin, bright lines that run across the road, in a stack of depth slices."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from radar_despeckle.gpr.mapping.gridding import spacing_of
from radar_despeckle.gpr.swath import Swath, Window

MARGIN = 0.35
"""Metres of slices that must lie around the area whose points are wanted."""
ROW = 0.04
"""Metres between the points of a ridge."""
MAX_WIDTH = 0.2
"""Metres. A radar whose echo of a crack is wider cannot tell it from the ground's own changes."""
MAX_COLUMN_STEP = 0.15
"""Metres between channels or lines. Further apart, any stone is drawn as a line."""

_CELLS_IN_WIDTH = 2.8
_FLANK = 6  # cells either side, at which a ridge has fallen away and a layer's edge has not
_ARM = 5  # rows either way over which it must go on, which a stone's echo does not
_MAX_SLANT = math.radians(35)
_SAME_DIRECTION = math.radians(25)
_LEAST_CONTRAST = 3.0
_HALO, _HALO_SHARE = 16, 0.3  # cells around an echo, and how much of it leaks that far


def point_type(slices: int) -> np.dtype:
    """A place, the road's direction there, and for each slice the ridge's height and contrast."""
    profile = ("<f4", (slices,))
    return np.dtype(
        [("position", "<c16"), ("heading", "<f4"), ("height", *profile), ("contrast", *profile)]
    )


def ridge_points(
    slices: np.ndarray, window: Window, swaths: Iterable[Swath], width: float
) -> np.ndarray:
    """Search slice x row x column, where `swaths` were driven, for ridges about `width` wide."""
    found = [np.zeros(0, point_type(len(slices)))]
    for heading, edges in _directions(swaths, window):
        frame = _road_frame(window, heading, edges, width / _CELLS_IN_WIDTH)
        if min(frame.rows, frame.columns) > 2 * _FLANK:
            found.append(_search(slices, window, frame, edges))
    return np.concatenate(found)


def _directions(swaths: Iterable[Swath], window: Window) -> Iterator[tuple[float, np.ndarray]]:
    """Each way that the window was driven, as at a junction, with the ends of those scans."""
    usable = [swath for swath in swaths if spacing_of(swath) <= MAX_COLUMN_STEP]
    if not usable:
        return
    edges = np.concatenate([swath.edges() for swath in usable])
    doubled = np.exp(2j * np.concatenate([swath.heading for swath in usable]))  # either way is one
    centre = window.to_map((window.rows - 1) / 2, (window.columns - 1) / 2)
    radius = math.hypot(window.rows, window.columns) * window.cell / 2
    left = np.abs(edges.mean(axis=1) - centre) < radius + np.abs(edges[:, 0] - edges[:, 1]) / 2
    while left.any():
        angles = np.sort(np.angle(doubled[left] / doubled[left][0]))
        usual = doubled[left][0] * np.exp(1j * angles[len(angles) // 2])
        alike = left & (np.abs(np.angle(doubled / usual)) <= 2 * _SAME_DIRECTION)
        yield float(np.angle(doubled[alike].mean())) / 2, edges[alike]
        left &= ~alike


def _road_frame(window: Window, heading: float, edges: np.ndarray, cell: float) -> Window:
    """A window whose columns run along the road, over the part of `window` that was driven."""
    turned = Window(window.corner, cell, 0, 0, heading)
    corners = window.to_map(*np.meshgrid([0, window.rows], [0, window.columns]))
    boxes = [turned.to_cells(points) for points in (corners, edges)]
    top, left = (math.floor(max(part(box).min() for box in boxes)) for part in (np.imag, np.real))
    bottom, right = (
        math.ceil(min(part(box).max() for box in boxes)) for part in (np.imag, np.real)
    )
    return turned.part(top, left, bottom - top, right - left)


def _search(slices: np.ndarray, window: Window, frame: Window, edges: np.ndarray) -> np.ndarray:
    rows = max(round(frame.rows * frame.cell / ROW), 1)
    height, clutter = zip(
        *(_ridge_height(_resample(image, window, frame, rows), frame.cell) for image in slices),
        strict=True,
    )
    heights = np.array(height)
    contrasts = heights / np.array(clutter, np.float32)[:, None, None]

    # One point for each crest, whatever its depths, and none for the halo of a stronger echo.
    strongest = np.where(contrasts > _LEAST_CONTRAST, heights, 0).max(axis=0)
    summed = cv2.GaussianBlur(np.square(heights).sum(axis=0) * (strongest > 0), (5, 1), 0)
    crest = summed == cv2.dilate(summed, np.ones((1, 2 * _FLANK + 1), np.uint8))
    around = cv2.dilate(strongest, np.ones((1, 2 * _HALO + 1), np.uint8))
    row, column = np.nonzero(crest & (strongest > _HALO_SHARE * around))

    points = np.zeros(len(row), point_type(len(slices)))
    points["position"] = frame.to_map((row + 0.5) * frame.rows / rows - 0.5, column)
    points["heading"] = frame.angle
    points["height"], points["contrast"] = heights[:, row, column].T, contrasts[:, row, column].T
    return points[_driven(points["position"], edges)]


def _resample(image: np.ndarray, window: Window, frame: Window, rows: int) -> np.ndarray:
    """`image` in `frame`, with that many rows. Cells are averaged, so noise is too."""
    shrink = max(round(frame.cell / window.cell), 1)
    if shrink > 1:
        whole = image[: len(image) // shrink * shrink, : image.shape[1] // shrink * shrink]
        image = cv2.resize(whole, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    small = Window(window.corner, window.cell * shrink, 0, 0, window.angle)
    origin, right, down = small.to_cells(frame.to_map(np.array([0, 0, 1]), np.array([0, 1, 0])))
    steps = np.array([right - origin, down - origin, origin])
    turned = cv2.warpAffine(
        image,
        np.array([steps.real, steps.imag]),
        (frame.columns, frame.rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=np.nan,
    )
    return cv2.resize(turned, (frame.columns, rows), interpolation=cv2.INTER_AREA)


def _ridge_height(image: np.ndarray, cell: float) -> tuple[np.ndarray, float]:
    """How far lines stand above both their flanks, and how far the slice's clutter does."""
    smooth = cv2.GaussianBlur(image, (3, 5), 0)
    before, centre, after = (
        smooth[:, : -2 * _FLANK],
        smooth[:, _FLANK:-_FLANK],
        smooth[:, 2 * _FLANK :],
    )
    rise = np.zeros_like(image)
    rise[:, _FLANK:-_FLANK] = np.fmax(centre - np.maximum(before, after), 0)
    bends = np.abs(centre[::3, ::2] - (before[::3, ::2] + after[::3, ::2]) / 2)
    bends = bends[bends > 0]
    clutter = float(np.quantile(bends, 0.8)) if bends.size else np.inf

    height = np.zeros_like(image)
    most = round(_ARM * ROW * math.tan(_MAX_SLANT) / cell)
    for slant in range(-most, most + 1, 2):
        line = np.zeros((2 * _ARM + 1, 2 * abs(slant) + 1), np.uint8)
        line[[0, _ARM, -1], abs(slant) + np.array([-slant, 0, slant])] = 1
        np.maximum(height, cv2.morphologyEx(rise, cv2.MORPH_OPEN, line, borderValue=0), out=height)
    return height, clutter


def _driven(position: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Whether one of these scans passed over each place."""
    left, across = edges[:, 0], edges[:, 1] - edges[:, 0]
    seen = (position[:, None] - left) / across  # 0 to 1 from one end to the other
    ahead = np.abs(seen.imag * np.abs(across))
    return np.asarray(((seen.real >= 0) & (seen.real <= 1) & (ahead < MAX_WIDTH)).any(axis=1))
