"""Transverse cracks: ridges across the road that go on downwards.

A joint between lanes runs along the road, and a change of layer is a step or a broad band, so
neither makes a ridge. A pipe does, but at one depth only, and in a straight line.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse, spatial, special

from radar_despeckle.gpr.cracks import ridges
from radar_despeckle.gpr.imaging.imager import Ground
from radar_despeckle.gpr.mapping.gridding import spacing_of
from radar_despeckle.gpr.settings import CrackSettings
from radar_despeckle.gpr.swath import Swath, Window

_GAP = 0.3  # metres across the road that a ridge may fade for
_VERTEX_SPACING = 0.15
_FADED = 0.4  # of a ridge's height, at its ends and at its top and bottom
_EVEN_CONTRAST = 5.0  # for a ridge of one metre, at which it is as likely clutter as not
# A ridge's shape is its spread in depth, in wavelengths, plus these signs that it is no pipe.
_EVEN_SHAPE, _SHAPE_DOUBT = 0.5, 0.03
_WANDER_WEIGHT, _MOST_WANDER = 8.0, 0.025
_SURFACE_WEIGHT = 0.1  # the surface cuts a crack's echo short, and no pipe lies there


@dataclass(frozen=True, eq=False)
class Crack:
    course: np.ndarray
    """Points along it, in metres east + 1j * north."""
    depth: float
    """Metres from the surface to its top."""
    bottom: float
    confidence: float
    """From 0 to 1. It ranks cracks, and is not a probability."""

    @property
    def length(self) -> float:
        return float(np.abs(np.diff(self.course)).sum())

    @property
    def position(self) -> complex:
        return complex(self.course[(len(self.course) - 1) // 2 : len(self.course) // 2 + 1].mean())


class CrackFinder:
    """Takes ridge points from each tile as it is drawn, and joins all tiles' points into cracks."""

    def __init__(self, ground: Ground, cell: float, settings: CrackSettings | None = None) -> None:
        self._ground, self._settings = ground, settings or CrackSettings()
        self._wavelength = ground.wavelength
        self._width = max(self._wavelength / 2, 2.5 * cell)
        self.margin = math.ceil(ridges.MARGIN / cell)
        """Cells that a tile is drawn larger on every side."""

    def obstacle(self, swaths: Iterable[Swath] = ()) -> str:
        """Why cracks cannot be told in slices of such swaths; empty if they can."""
        if self._width > ridges.MAX_WIDTH:
            return f"the image resolves {self._width:.2g} m, and it takes {ridges.MAX_WIDTH} m"
        if self._ground.thickness > self._wavelength or self._ground.slices < 4:
            return f"it takes at least 4 slices, each under {self._wavelength:.2g} m thick"
        if min(map(spacing_of, swaths), default=0) > ridges.MAX_COLUMN_STEP:
            return f"it takes channels or lines at most {ridges.MAX_COLUMN_STEP} m apart"
        return ""

    def points(
        self, slices: np.ndarray, window: Window, swaths: Iterable[Swath], tile: Window
    ) -> np.ndarray:
        """The ridge points in `tile`, from slices of whatever was measured within its `margin`."""
        found = ridges.ridge_points(slices, window, swaths, self._width)
        cells = tile.to_cells(found["position"]) + (0.5 + 0.5j)
        return found[(cells.real // tile.columns == 0) & (cells.imag // tile.rows == 0)]

    def cracks(self, points: np.ndarray) -> list[Crack]:
        """From west to east."""
        candidates = (self._measure(ridge) for ridge in self._ridges(points))
        wanted = [
            crack
            for crack in candidates
            if crack.length >= self._settings.min_crack_length
            and crack.confidence >= self._settings.min_crack_confidence
        ]
        return sorted(wanted, key=lambda crack: (crack.position.real, crack.position.imag))

    def _ridges(self, points: np.ndarray) -> list[np.ndarray]:
        """Points join if one follows the other across the road, at depths that overlap."""
        if len(points) == 0:
            return []
        places = points["position"]
        tree = spatial.KDTree(np.column_stack([places.real, places.imag]))
        first, second = tree.query_pairs(_GAP, output_type="ndarray").T
        step = (places[second] - places[first]) * np.exp(-1j * points["heading"][first])
        follows = np.abs(step.real) < self._width + np.abs(step.imag) / 2
        first, second = first[follows], second[follows]
        profile = points["height"] / np.linalg.norm(points["height"], axis=1, keepdims=True)
        joined = np.einsum("ij,ij->i", profile[first], profile[second]) > 0.3
        links = sparse.coo_matrix(
            (joined[joined], (first[joined], second[joined])), (len(places),) * 2
        )
        _, labels = sparse.csgraph.connected_components(links, directed=False)
        groups = np.split(
            points[np.argsort(labels, kind="stable")], np.bincount(labels).cumsum()[:-1]
        )
        return [group for group in groups if len(group) >= 8]

    def _measure(self, points: np.ndarray) -> Crack:
        strength = np.linalg.norm(points["height"], axis=1)
        points = points[strength >= _FADED * np.quantile(strength, 0.75)]
        # In the ridge's own frame: along the road + 1j * across it.
        origin, forward = points["position"][0], np.exp(1j * float(points["heading"][0]))
        places = (points["position"] - origin) / forward
        places = places[np.argsort(places.imag)]
        span = max(float(np.ptp(places.imag)), ridges.ROW)

        profile = points["height"].mean(axis=0)
        contrast = float(points["contrast"].mean(axis=0).max()) * math.sqrt(min(span, 1.5))
        wander = min(_distance_from_straight(places), _MOST_WANDER)
        shape = self._depth_spread(profile) / self._wavelength + _WANDER_WEIGHT * wander
        shape += _SURFACE_WEIGHT * (profile[0] > profile.max() / 2)
        confidence = min(
            contrast**2 / (contrast**2 + _EVEN_CONTRAST**2),
            float(special.expit((shape - _EVEN_SHAPE) / _SHAPE_DOUBT)),
        )
        return Crack(
            origin + _smoothed(places) * forward, *self._top_and_bottom(profile), confidence
        )

    def _depth_spread(self, profile: np.ndarray) -> float:
        """The standard deviation of the echo's depth, without the faint and the slices' own."""
        weights = np.maximum(profile - 0.05 * profile.max(), 0)
        mean = np.average(self._ground.depths, weights=weights)
        variance = np.average((self._ground.depths - mean) ** 2, weights=weights)
        return math.sqrt(max(variance - self._ground.thickness**2 / 12, 0))

    def _top_and_bottom(self, profile: np.ndarray) -> tuple[float, float]:
        depths = np.linspace(0, self._ground.max_depth, 400)
        bright = depths[np.interp(depths, self._ground.depths, profile) >= _FADED * profile.max()]
        blur = min(0.4 * self._wavelength, float(np.ptp(bright)) / 2)  # the pulse's half length
        return float(bright[0]) + blur * bool(bright[0]), float(bright[-1]) - blur / 2


def _distance_from_straight(places: np.ndarray) -> float:
    """The root mean square distance of points from their best line."""
    centred = places - places.mean()
    return math.sqrt(max(np.mean(np.abs(centred) ** 2) - abs(np.mean(centred**2)), 0) / 2)


def _smoothed(places: np.ndarray) -> np.ndarray:
    """Evenly spaced vertices from one end to the other, through the middle of the points."""
    count = max(round(np.ptp(places.imag) / _VERTEX_SPACING), 1) + 1
    across = np.linspace(places.imag[0], places.imag[-1], count)
    weights = special.softmax(-(((across[:, None] - places.imag) / (_VERTEX_SPACING / 2)) ** 2), 1)
    return np.asarray(weights @ places.real + 1j * across)
