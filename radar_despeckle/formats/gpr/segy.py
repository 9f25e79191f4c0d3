"""SEG-Y as GPR software writes it: one channel, with picoseconds in the microsecond field."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.gpr._fixes import NO_POSITION, FixLog, LoggedFix
from radar_despeckle.formats.gpr._text import METRES_PER_FOOT
from radar_despeckle.formats.gpr._traces import StoredTraces
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import Coordinates, Line

_FORMAT_CODE_AT = 3224
_SIGNED_FORMATS = (1, 2, 3, 5, 6, 8)
_FEET = 2
_ARC_SECONDS, _DEGREES, _DEGREES_MINUTES_SECONDS = 2, 3, 4


def read_segy(path: Path) -> Line:
    import segyio

    with _open(path) as file:
        scans, samples = file.tracecount, len(file.samples)
        picoseconds = (
            file.bin[segyio.BinField.Interval]
            or file.header[0][segyio.TraceField.TRACE_SAMPLE_INTERVAL]
        ) % 2**16
        if samples < limits.MIN_SAMPLES or not picoseconds:
            raise RadarError(f"{path}: its header gives {samples} samples, {picoseconds} ps apart")
        positions = _positions(file)

    def read(start: int, count: int) -> np.ndarray:
        with _open(path) as file:
            if file.tracecount < scans:
                raise RadarError(f"{path} was cut short while it was being read")
            return np.asarray(file.trace.raw[start : start + count])

    traces = StoredTraces(path, (scans, 1, samples), read)
    return Line(traces, picoseconds / 1e3, name=path.stem, files=(path,), **positions)


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    import segyio

    code = np.fromfile(path, np.uint8, _FORMAT_CODE_AT + 2)[_FORMAT_CODE_AT:].tobytes()
    endian: Any = "big" if code[:1] == b"\0" else "little"  # the code is small either way
    if len(code) < 2 or int.from_bytes(code, endian) not in _SIGNED_FORMATS:
        raise RadarError(f"{path} is cut short, or is not SEG-Y with signed samples")
    try:
        with segyio.open(str(path), ignore_geometry=True, endian=endian) as file:
            yield file
    except (RuntimeError, OSError, IndexError) as error:
        raise RadarError(f"{path} is cut short or damaged ({one_line(error)})") from None


def _positions(file: Any) -> dict[str, Any]:
    """The fields of a `Line` that the trace headers give."""
    from segyio import BinField, TraceField

    def column(key: int) -> np.ndarray:
        return np.asarray(file.attributes(key)[:], np.float64)

    scalar = column(TraceField.SourceGroupScalar)[:, None]
    source, receiver, midpoint = (
        np.stack([column(x), column(x + 4)], axis=1) * scalar.clip(1) / (-scalar).clip(1)
        for x in (TraceField.SourceX, TraceField.GroupX, TraceField.CDP_X)
    )
    given = [points for points in (source, receiver) if points.any()] or [midpoint]
    points = np.mean(given, axis=0)
    if not points.any():
        return {}
    unit = file.header[0][TraceField.CoordinateUnits]
    if unit in (_ARC_SECONDS, _DEGREES, _DEGREES_MINUTES_SECONDS):
        log = FixLog()
        for scan, (longitude, latitude) in enumerate(_degrees(points, unit).tolist()):
            log.add(LoggedFix(scan, latitude, longitude))
        return log.fields()
    if file.bin[BinField.MeasurementSystem] == _FEET:
        points *= METRES_PER_FOOT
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


def _degrees(values: np.ndarray, unit: int) -> np.ndarray:
    if unit == _DEGREES_MINUTES_SECONDS:
        size = np.abs(values)
        return np.sign(values) * (size // 1e4 + size // 100 % 100 / 60 + size % 100 / 3600)
    return values / 3600 if unit == _ARC_SECONDS else values


def _even_step(scans: np.ndarray, points: np.ndarray) -> float | None:
    """The distance between scans, if no scan is a whole step from where that would put it."""
    travelled = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    step = float(travelled[-1]) / max(int(scans[-1] - scans[0]), 1)
    return step if np.abs(travelled - step * (scans - scans[0])).max() < step else None
