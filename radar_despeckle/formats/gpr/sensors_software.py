"""Sensors & Software: traces in a `.DT1`, an `.HD` header, and NMEA in a `.GPS`."""

import re
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._text import METRES_PER_FOOT, Header, find_beside
from radar_despeckle.formats.gpr._traces import (
    MAX_SCANS,
    NotAProfileError,
    StoredTraces,
    count_scans,
    read_records,
)
from radar_despeckle.formats.gpr.nmea import read_nmea
from radar_despeckle.formats.text import read_text_lines
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import Line

_METRES_PER_UNIT = {
    **dict.fromkeys(("m", "metres", "meters"), 1.0),
    **dict.fromkeys(("ft", "feet"), METRES_PER_FOOT),
    "cm": 0.01,
    "in": METRES_PER_FOOT / 12,
}
_NOT_PROFILES = {
    "CMP/WARR|CMP|WARR": "a velocity sounding",
    "Transillumination|ZOP|MOG": "a survey from one side to the other",
}
_TRACE_HEADER_FLOATS = 32  # 25 numbers, then 28 bytes of text
_SAMPLE_COUNT, _SAMPLE_BYTES = 2, 5  # places among them


def read_sensors_software(path: Path) -> Line:
    header = Header(path, ".hd", "=")
    for pattern, kind in _NOT_PROFILES.items():
        if mode := re.search(pattern, header.text("SURVEY MODE", ""), re.IGNORECASE):
            raise NotAProfileError(path, f"its SURVEY MODE is {mode[0]}, {kind}")
    samples = header.count("NUMBER OF PTS/TRC", limits.MIN_SAMPLES, limits.MAX_SAMPLES)
    window = header.number(
        "TOTAL TIME WINDOW",
        samples * limits.MIN_SAMPLE_INTERVAL,
        samples * limits.MAX_SAMPLE_INTERVAL,
    )
    unit = header.text("POSITION UNITS", "m")
    if unit.lower() not in _METRES_PER_UNIT:
        raise header.error(f"POSITION UNITS is {unit[:40]!r}, not m, cm, ft or in")
    metres = _METRES_PER_UNIT[unit.lower()]
    step = header.number("STEP SIZE USED", -limits.MAX_METRES, limits.MAX_METRES, 0)
    log = find_beside(path, ".gps")
    traces = _traces(path, header, samples)
    notes = traces.notes
    if not log and (unread := find_beside(path, ".gp2")):
        notes += (f"The GNSS fixes in {unread.name} are not read: export them as a .GPS file.",)
    remarks = [text.strip().upper() for text in read_text_lines(header.path)]
    return Line(
        traces,
        sample_interval=window / samples,
        step=abs(step) * metres or None,
        antenna_separation=header.number("ANTENNA SEPARATION", 0, limits.MAX_METRES, 0) * metres,
        frequency=header.number("NOMINAL FREQUENCY", 0, 1e5, 0) or None,
        notes=notes,
        name=path.stem,
        files=(path, header.path, log) if log else (path, header.path),
        reversed_by_editor=remarks.count("PROFILE REVERSED") % 2 == 1,
        **(read_nmea(log, r"Trace\s*#\s*(\d{1,9})\b", first_scan=1) if log else {}),
    )


def _traces(path: Path, header: Header, samples: int) -> StoredTraces:
    first = np.fromfile(path, "<f4", _TRACE_HEADER_FLOATS).tolist()
    if len(first) < _TRACE_HEADER_FLOATS:
        raise RadarError(f"{path} is cut short or empty: it holds no scans")
    if first[_SAMPLE_COUNT] != samples:
        raise header.error(
            f"NUMBER OF PTS/TRC is {samples}, but {path.name} says {first[_SAMPLE_COUNT]:g}"
        )
    sample_type = "<f4" if first[_SAMPLE_BYTES] == 4 else "<i2"
    record = np.dtype([("header", "<f4", _TRACE_HEADER_FLOATS), ("values", sample_type, samples)])
    stated = header.count("NUMBER OF TRACES", 0, MAX_SCANS, 0)
    scans, notes = count_scans(path, record.itemsize, stated=stated)
    return StoredTraces(
        path,
        (scans, 1, samples),
        lambda start, count: read_records(path, record, start, count)["values"].copy(),
        notes,
    )
