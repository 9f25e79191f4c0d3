"""IDS GeoRadar `.dt`: one channel, in records of one length that each start with a 4-byte tag.

The first record gives that length. Header records follow, then an `R` record for each trace.
Whole numbers are binary, and the others are text of a fixed width.
"""

import math
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._traces import StoredTraces, count_scans, read_records, record_type
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import Line

_TAG_BYTES = 4
_MAX_HEADER_RECORDS = 10_000  # each of the operator's marks has one
_SETTLING_SAMPLES = 2  # a spike, before any signal
_SAMPLING = np.dtype(
    [
        ("unused", "<i4", 3),
        ("scans", "<i4"),
        ("samples", "<i4"),
        ("stacked", "<i4"),
        ("stack", "<i4"),
        ("sample_stack", "<i4"),
        ("wheel", "<i4"),
        ("wheel_stack", "<i4"),
        ("zero_level", "<i4"),
        ("pulse_rate", "S16"),
        ("velocity", "S16"),
        ("sweep_time", "S16"),
        ("window", "S16"),
        ("sweep_rate", "S16"),
        ("sweep_period", "S16"),
        ("sweep_step", "S16"),
    ]
)
_SEQUENCE = np.dtype([(name, "<i4") for name in ("transmitters", "ATX", "receivers", "ARX")])
_ANTENNA = np.dtype([("x", "S16"), ("y", "S16"), ("angle", "S16"), ("megahertz", "S5")])


def read_ids(path: Path) -> Line:
    records, length, offset = _read_header(path)
    try:
        header = np.frombuffer(records["H"], _SAMPLING, 1)[0]
        window, step, rate = (float(header[key]) for key in ("window", "sweep_step", "sweep_rate"))
        separation, frequency = _antennas(records)
    except (KeyError, ValueError):
        raise RadarError(f"{path} is damaged: its header records cannot be read") from None
    samples, wheel = int(header["samples"]), bool(header["wheel"])
    stack = max(int(header["stack"]), 1) if header["stacked"] else 1
    interval = window * 1e9 / max(samples, 1)
    if not (
        limits.MIN_SAMPLES <= samples <= (length - _TAG_BYTES) // 2
        and limits.MIN_SAMPLE_INTERVAL <= interval <= limits.MAX_SAMPLE_INTERVAL
        and 0 <= step * stack <= limits.MAX_METRES
        and 0 <= separation <= limits.MAX_METRES
    ):
        raise RadarError(
            f"{path} is damaged: its header gives {samples} samples in {window * 1e9:g} ns, scans "
            f"{step * stack:g} m apart and antennas {separation:g} m apart"
        )
    record = record_type({"tag": ("S1", 0), "values": (f"({samples},)<i2", _TAG_BYTES)}, length)

    def read(start: int, count: int) -> np.ndarray:
        traces = read_records(path, record, start, count, offset)
        if (others := np.flatnonzero(traces["tag"] != b"R")).size:
            raise RadarError(f"{path} is damaged: scan {start + others[0] + 1} is not a trace")
        values = traces["values"].copy()
        values[:, :_SETTLING_SAMPLES] = values[:, _SETTLING_SAMPLES, None]
        return values

    scans, notes = count_scans(path, length, offset, int(header["scans"]))
    return Line(
        StoredTraces(path, (scans, 1, samples), read),
        sample_interval=interval,
        step=step * stack if wheel and step else None,
        scan_rate=rate / stack if not wheel and 0 < rate < 1e6 else None,
        antenna_separation=separation,
        frequency=frequency,
        notes=notes,
        name=path.stem,
        files=(path,),
    )


def _read_header(path: Path) -> tuple[dict[str, bytes], int, int]:
    """The header's records by tag, the length of a record, and where the traces start."""
    with path.open("rb") as file:
        start = file.read(_TAG_BYTES + 2)
        length = int.from_bytes(start[_TAG_BYTES:], "little")
        if not start.startswith(b"V") or length < _TAG_BYTES + _SAMPLING.itemsize:
            raise RadarError(f"{path} is cut short, or is not an IDS .dt file")
        file.seek(length)
        records: dict[str, bytes] = {}
        for index in range(1, _MAX_HEADER_RECORDS):
            record = file.read(length)
            if len(record) < length:
                raise RadarError(f"{path} is cut short or empty: it holds no scans")
            if record.startswith(b"R"):
                return records, length, index * length
            tag = "H" if record.startswith(b"H") else record[:3].decode("latin-1")
            records[tag] = record[_TAG_BYTES:]
    raise RadarError(f"{path} is damaged: no trace among its first {_MAX_HEADER_RECORDS:,} records")


def _antennas(records: dict[str, bytes]) -> tuple[float, float | None]:
    """The separation and frequency of this channel's pair, out of those that the header lists."""
    if "ATR" in records:
        pair = list(np.frombuffer(records["ATR"], _ANTENNA, 2))
    elif {"AC1", "ATX", "ARX"} <= records.keys():
        used = np.frombuffer(records["AC1"], _SEQUENCE, 1)[0]
        pair = [
            np.frombuffer(records[tag], _ANTENNA, 1, (int(used[tag]) - 1) * _ANTENNA.itemsize)[0]
            for tag in ("ATX", "ARX")
        ]
    else:
        return 0.0, None
    megahertz = float(pair[0]["megahertz"])
    separation = math.dist(*((float(antenna["x"]), float(antenna["y"])) for antenna in pair))
    return round(separation, 6), megahertz if 0 < megahertz <= 1e5 else None
