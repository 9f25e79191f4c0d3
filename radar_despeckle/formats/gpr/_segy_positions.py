"""The positions in SEG-Y trace headers, which GPR software often writes against the standard.

A reading of them is taken only if it puts the scans as close together as a GPR's are.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from radar_despeckle.formats.gpr._fixes import NO_POSITION, FixLog, LoggedFix
from radar_despeckle.formats.gpr._text import METRES_PER_FOOT
from radar_despeckle.formats.gpr._traces import NotAProfileError
from radar_despeckle.formats.gpr.table import MAX_COORDINATE
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import Coordinates

_FEET = 2
_ARC_SECONDS, _DEGREES, _DEGREES_MINUTES_SECONDS = 2, 3, 4
_GATHERS = (2, 5, 6, 8)  # sorting codes: common depth point, source, receiver and midpoint
_WIDE_STEP = 5.0  # metres; only a radar that sees farther than this takes wider ones
_RANGE_PER_NANOSECOND = 0.15  # metres, in air
_METRES_PER_DEGREE = 111e3


class _Reading(NamedTuple):
    points: np.ndarray
    """Scan x (east, north), in metres or degrees; zeros where a trace has none."""
    angles: bool
    note: str = ""

    def step(self) -> float:
        """Roughly the metres between scans, whatever a few stray ones say."""
        points = self.points[self.points.any(axis=1)]
        if not len(points):
            return np.inf
        low, high = np.quantile(points, [0.1, 0.9], axis=0)
        extent = high - low
        if self.angles:
            if (np.abs([low, high]) > (180, 90)).any():
                return np.inf
            extent[0] = min(extent[0], 360 - extent[0]) * np.cos(np.radians(low[1]))
            extent *= _METRES_PER_DEGREE
        elif np.abs([low, high]).max() > MAX_COORDINATE:
            return np.inf
        return float(np.hypot(*extent)) / (0.8 * max(len(points) - 1, 1))


def positions_of(path: Path, header: np.void, traces: np.ndarray, window: float) -> dict[str, Any]:
    """The fields of a `Line` that the file's `header` and those of its `traces` give."""
    source, receiver = (traces[key].astype(float) for key in ("source", "receiver"))
    given = [points for points in (source, receiver) if points.any()]
    floats = _floats(traces)
    if _is_sounding(header, traces, paired=floats is None and len(given) == 2):
        raise NotAProfileError(
            path, "its antennas move apart, as in a velocity sounding (CMP or WARR)"
        )
    stored = np.mean(given or [traces["midpoint"].astype(float)], axis=0)
    if not stored.any():
        return {}
    metres = METRES_PER_FOOT if header["measurement_system"] == _FEET else 1.0
    readings = list(
        _as_integers(stored, traces, metres) if floats is None else _as_floats(floats, metres)
    )
    widest = max(_WIDE_STEP, _RANGE_PER_NANOSECOND * window)
    for limit in (_WIDE_STEP, widest):
        for reading in readings:
            if reading.step() <= limit:
                fields = _fixes(reading.points) if reading.angles else _coordinates(reading.points)
                return fields | {"notes": (f"{path.name} {reading.note}.",) if reading.note else ()}
    step = min(reading.step() for reading in readings)
    fault = f"put its scans {step:,.0f} m apart" if np.isfinite(step) else "lie nowhere on Earth"
    return {"notes": (f"The coordinates in {path.name} {fault}, so they are not used.",)}


def _is_sounding(header: np.void, traces: np.ndarray, paired: bool) -> bool:
    """Whether the antennas move apart steadily, and farther than the point between them moves."""
    if paired:
        source, receiver = (traces[key] @ np.array([1, 1j]) for key in ("source", "receiver"))
        apart, middle = np.abs(receiver - source), (source + receiver) / 2
        spreading = np.ptp(apart) > 1.5 * np.abs(middle - middle[0]).max()
    else:  # some software keeps the distance along a profile in the offset
        apart, spreading = np.abs(traces["offset"].astype(float)), header["sorting"] in _GATHERS
        spreading &= not (
            np.ptp(traces["source"], axis=0) + np.ptp(traces["midpoint"], axis=0)
        ).any()
    change = np.diff(apart)
    steady = (change >= 0).all() or (change <= 0).all()
    return bool(spreading and steady and np.count_nonzero(change) > 2)


def _floats(traces: np.ndarray) -> np.ndarray | None:
    """The source's coordinates, if they are floats where the standard has integers."""
    words = traces["source"].astype(np.int32)
    with np.errstate(invalid="ignore", over="ignore"):
        single, double = words.view(np.float32).astype(float), traces["zond"].astype(float)
        size = np.abs(single[words != 0])
        if not (size.size and ((size > 1e-6) & (size < MAX_COORDINATE)).all()):
            return None
        if np.allclose(double, single, rtol=1e-6, atol=0):
            return double
    # Unscaled, the bits of such a float are an integer far too large for a coordinate.
    return single if np.isin(traces["scalar"], (-1, 0, 1)).all() else None


def _as_floats(values: np.ndarray, metres: float) -> Iterator[_Reading]:
    note = "holds its coordinates as floats, which are read as"
    degrees, minutes = np.divmod(np.abs(values), 100)
    if (np.abs(values) <= (180, 90)).all():
        yield _Reading(values, True, f"{note} degrees")
    elif (minutes <= 60).all():
        angles = np.sign(values) * (degrees + minutes / 60)
        yield _Reading(angles, True, f"{note} degrees and minutes")
    yield _Reading(values * metres, False, f"{note} lengths")


def _as_integers(values: np.ndarray, traces: np.ndarray, metres: float) -> Iterator[_Reading]:
    scalar, unit = traces["scalar"].astype(float)[:, None], int(traces["unit"][0])
    scaled = {"": values * scalar.clip(1) / (-scalar).clip(1)}
    if scalar.max() > 1:
        note = (
            f"says to multiply its coordinates by {scalar.max():g}, which puts its scans too far "
            "apart. They are divided by it instead"
        )
        scaled[note] = values / np.abs(scalar).clip(1)
    angles = unit in (_ARC_SECONDS, _DEGREES, _DEGREES_MINUTES_SECONDS)
    for note, points in scaled.items():
        yield _Reading(_degrees(points, unit) if angles else points * metres, angles, note)


def _degrees(values: np.ndarray, unit: int) -> np.ndarray:
    if unit == _DEGREES_MINUTES_SECONDS:
        size = np.abs(values)
        return np.sign(values) * (size // 1e4 + size // 100 % 100 / 60 + size % 100 / 3600)
    return values / 3600 if unit == _ARC_SECONDS else values


def _fixes(points: np.ndarray) -> dict[str, Any]:
    log = FixLog()
    for scan, (longitude, latitude) in enumerate(points.tolist()):
        log.add(LoggedFix(scan, latitude, longitude))
    return log.fields()


def _coordinates(points: np.ndarray) -> dict[str, Any]:
    # Zeros are a local grid's origin or, far from every other trace, a missing position.
    at_origin = ~points.any(axis=1)
    missing = at_origin & (np.hypot(*points[~at_origin].T).min() > limits.MAX_METRES)
    scans = np.flatnonzero(~missing)
    east, north = points[scans].T
    return {
        "coordinates": Coordinates(scans, east, north, np.full(len(scans), np.nan)),
        "step": _even_step(scans, points[scans]),
        "rejected": {NO_POSITION: int(missing.sum())} if missing.any() else {},
    }


def _even_step(scans: np.ndarray, points: np.ndarray) -> float | None:
    """The distance between scans, if no scan is a whole step from where that would put it."""
    travelled = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    step = float(travelled[-1]) / max(int(scans[-1] - scans[0]), 1)
    return step if np.abs(travelled - step * (scans - scans[0])).max() < step else None
