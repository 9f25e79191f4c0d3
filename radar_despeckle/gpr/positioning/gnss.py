"""Which GNSS fixes are accurate enough, and where they lie on the map."""

import math
from collections import Counter

import numpy as np
import pyproj

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.line import Fixes

# Metres that GGA's fix codes are usually good to. From 6 to 8 no satellite was used.
_TYPICAL_ERROR = {1: 3.0, 2: 1.0, 3: 3.0, 4: 0.02, 5: 0.5, 9: 1.0} | dict.fromkeys((6, 7, 8), 1e3)
_MAX_DISTORTION = 0.01


def accuracy_of(fixes: Fixes) -> np.ndarray:
    """Metres: the receiver's own figure, else what its kind of fix is good for, else NaN."""
    typical = [_TYPICAL_ERROR.get(code, math.nan) for code in fixes.quality.tolist()]
    return np.where(fixes.accuracy > 0, fixes.accuracy, typical)


class AccuracyGate:
    """Passes fixes within `limit` metres or, if that is 0, not far worse than the usual one."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._seen: Counter[float] = Counter()

    def observe(self, accuracies: np.ndarray) -> None:
        self._seen.update(float(f"{value:.2g}") for value in accuracies[np.isfinite(accuracies)])

    @property
    def usual(self) -> float | None:
        """The median accuracy seen; None if no fix stated one."""
        remaining = self._seen.total() / 2
        for accuracy in sorted(self._seen):
            remaining -= self._seen[accuracy]
            if remaining <= 0:
                return accuracy
        return None

    def passes(self, accuracies: np.ndarray) -> np.ndarray:
        limit = self._limit or min(max(5 * (self.usual or math.inf), 0.1), 100)
        return ~(accuracies > limit)


def parse_crs(name: str) -> pyproj.CRS:
    try:
        crs = pyproj.CRS.from_user_input(name)
    except pyproj.exceptions.CRSError:
        raise RadarError(f"crs = {name!r}: no such coordinate system; try EPSG:25832") from None
    directions = {axis.direction for axis in crs.axis_info[:2]}
    if not crs.is_projected or crs.axis_info[0].unit_conversion_factor != 1:
        raise RadarError(f"crs = {name!r}: {crs.name} is not a projection in metres")
    if len(directions & {"east", "west"}) and directions != {"east", "north"}:
        raise RadarError(f"crs = {name!r}: the axes of {crs.name} do not point east and north")
    return crs


class Projection:
    """WGS 84 to `crs`, or if that is empty to the UTM zone of the given place."""

    def __init__(self, crs: str, latitude: float, longitude: float) -> None:
        zone = int((longitude + 180) // 6) % 60 + 1
        self.crs = crs or f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}"
        target = parse_crs(self.crs)
        self._transformer = pyproj.Transformer.from_crs("EPSG:4326", target, always_xy=True)
        factors = pyproj.Proj(target).get_factors(longitude, latitude)
        for scale in (factors.meridional_scale, factors.parallel_scale):
            if not abs(scale - 1) < _MAX_DISTORTION:
                raise RadarError(
                    f"{target.name} does not keep distances at {latitude:.3f}, {longitude:.3f}; "
                    "leave crs empty for the UTM zone"
                )

    def __call__(self, latitude: np.ndarray | float, longitude: np.ndarray | float) -> np.ndarray:
        """Metres east + 1j * north; not finite where the projection has no value."""
        east, north = self._transformer.transform(longitude, latitude)
        return np.nan_to_num(east, posinf=np.nan) + 1j * np.nan_to_num(north, posinf=np.nan)
