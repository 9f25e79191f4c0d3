"""How far a single channel's line lies from the lines that run beside it."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import spatial

from radar_despeckle.gpr.positioning.route import Route

_FARTHEST = 4.0  # wavelengths; between lines farther apart, nothing is known of the ground
_CLOSEST = 1 / 8  # wavelengths; a closer line is the same one again
_PARALLEL = math.radians(30)
_PROBES = 15  # places along each line
_UNEVEN = 2.5  # a gap so many times that on the other side is the edge of a grid


def line_spacings(routes: Sequence[Route], wavelength: float) -> list[float]:
    """Metres from each route to its neighbours; inf if it has none. Crossing lines are none."""
    paths = [_path(route, wavelength) for route in routes]
    starts = np.concatenate([path[:-1] for path in paths])
    pieces = np.concatenate([np.diff(path) for path in paths])
    middles = starts + pieces / 2
    tree = spatial.KDTree(np.column_stack([middles.real, middles.imag]))

    def gaps_at(point: complex, piece: complex) -> list[float]:
        """To the nearest line on the left, and on the right."""
        near = tree.query_ball_point([point.real, point.imag], _FARTHEST * wavelength + abs(piece))
        # Ahead + 1j * to the left.
        start, other = (z * abs(piece) / piece for z in (starts[near] - point, pieces[near]))
        beside = (start.real * (start + other).real <= 0) & (
            np.abs(other.imag) < np.abs(other.real) * math.tan(_PARALLEL)
        )
        start, other = start[beside], other[beside]
        left = (start.imag - start.real * other.imag / other.real) / wavelength
        return [
            wavelength * side.min(where=(side > _CLOSEST) & (side <= _FARTHEST), initial=np.inf)
            for side in (left, -left)
        ]

    spacings = []
    for path in paths:
        moves = np.flatnonzero(np.diff(path))
        probes = moves[:: max(len(moves) // _PROBES, 1)]
        gaps = [gaps_at(path[i : i + 2].mean(), path[i + 1] - path[i]) for i in probes]
        spacings.append(_spacing(np.reshape(gaps, (-1, 2))))
    return spacings


def _path(route: Route, wavelength: float) -> np.ndarray:
    """Points about a wavelength apart."""
    if len(route.scan) < 2:
        return np.zeros(0, complex)
    scans = route.scan[-1] - route.scan[0]
    length = np.abs(np.diff(route.position)).sum()
    count = int(np.clip(min(length / wavelength, scans), _PROBES, 1e6))
    at = np.linspace(route.scan[0], route.scan[-1], count + 1)
    return np.asarray(np.interp(at, route.scan, route.position))


def _spacing(gaps: np.ndarray) -> float:
    """One spacing that spans most of the gaps of probe x side."""
    nearest = gaps.min(axis=1)
    nearest = nearest[np.isfinite(nearest)]
    if len(nearest) <= len(gaps) / 5:
        return math.inf
    return float(np.quantile(gaps[gaps <= _UNEVEN * np.median(nearest)], 0.75))
