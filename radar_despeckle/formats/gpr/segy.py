"""SEG-Y as GPR software writes it: one channel, with picoseconds in the microsecond field.

The records are read with numpy, since segyio opens no file that ends inside a trace.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._segy_positions import positions_of
from radar_despeckle.formats.gpr._traces import (
    StoredTraces,
    count_scans,
    read_field,
    read_records,
    record_type,
)
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import Line

_TEXT_BYTES, _HEADER_BYTES, _TRACE_HEADER_BYTES = 3200, 3600, 240
_FILE_FIELDS = {
    "picoseconds": ("u2", 3216),
    "samples": ("u2", 3220),
    "format": ("u2", 3224),
    "sorting": ("i2", 3228),
    "measurement_system": ("i2", 3254),
    "more_text": ("i2", 3504),
}
_TRACE_FIELDS = {
    "offset": ("i4", 36),
    "scalar": ("i2", 70),
    "source": ("(2,)i4", 72),
    "receiver": ("(2,)i4", 80),
    "unit": ("i2", 88),
    "samples": ("u2", 114),
    "picoseconds": ("u2", 116),
    "midpoint": ("(2,)i4", 180),
    "zond": ("(2,)f8", 182),  # the source again, more exactly
}
_IBM_FLOAT = 1
_SIGNED_FORMATS = {_IBM_FLOAT: "u4", 2: "i4", 3: "i2", 5: "f4", 6: "f8", 8: "i1"}


def read_segy(path: Path) -> Line:
    order, header = _file_header(path)
    code = int(header["format"])
    offset = _HEADER_BYTES + _TEXT_BYTES * max(int(header["more_text"]), 0)
    trace_header = record_type(_TRACE_FIELDS, _TRACE_HEADER_BYTES).newbyteorder(order)
    count_scans(path, trace_header.itemsize, offset)
    first = read_records(path, trace_header, 0, 1, offset)[0]
    samples, picoseconds = (int(header[key] or first[key]) for key in ("samples", "picoseconds"))
    if samples < limits.MIN_SAMPLES or not picoseconds:
        raise RadarError(f"{path}: its header gives {samples} samples, {picoseconds} ps apart")
    sample = np.dtype(_SIGNED_FORMATS[code])
    record = np.dtype(
        [("header", f"V{_TRACE_HEADER_BYTES}"), ("values", sample.newbyteorder(order), samples)]
    )
    scans, notes = count_scans(path, record.itemsize, offset)
    headers = read_field(path, record, "header", scans, offset).view(trace_header)
    if notes and not (headers["samples"] == first["samples"]).all():
        raise RadarError(f"{path} is damaged: its traces do not all have {samples} samples")

    def read(start: int, count: int) -> np.ndarray:
        values = read_records(path, record, start, count, offset)["values"]
        return _from_ibm(values) if code == _IBM_FLOAT else values.astype(sample)

    interval = picoseconds / 1e3
    fields = positions_of(path, header, headers, samples * interval)
    line = Line(StoredTraces(path, (scans, 1, samples), read), interval, **fields)
    return replace(line, name=path.stem, files=(path,)).noting(*notes)


def _file_header(path: Path) -> tuple[Any, np.void]:
    """With the byte order in which its format code is one that we read."""
    for order in (">", "<"):
        kind = record_type(_FILE_FIELDS, _HEADER_BYTES).newbyteorder(order)
        headers = np.fromfile(path, kind, 1)
        if len(headers) and int(headers[0]["format"]) in _SIGNED_FORMATS:
            return order, headers[0]
    raise RadarError(f"{path} is cut short, or is not SEG-Y with signed samples")


def _from_ibm(words: np.ndarray) -> np.ndarray:
    import segyio

    return np.asarray(segyio.tools.native(words.astype(">u4").view(np.float32)))
