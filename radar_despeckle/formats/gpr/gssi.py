"""GSSI: a `.DZT` with a binary header for each channel, and NMEA in a `.DZG`."""

from functools import partial
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._text import find_beside, frequency_in
from radar_despeckle.formats.gpr._traces import (
    StoredTraces,
    count_scans,
    read_field,
    read_records,
    record_type,
)
from radar_despeckle.formats.gpr.nmea import read_nmea
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import Line

_BLOCK = 1024
_FIELDS = {
    "data_offset": ("<u2", 2),
    "samples": ("<u2", 4),
    "bits": ("<u2", 6),
    "scans_per_second": ("<f4", 10),
    "scans_per_metre": ("<f4", 14),
    "metres_per_mark": ("<f4", 18),
    "window": ("<f4", 26),
    "channels": ("<u2", 52),
    "permittivity": ("<f4", 54),
    "antenna": ("S14", 98),
}
HEADER = record_type(_FIELDS, _BLOCK)
_SAMPLE_TYPES = {8: "u1", 16: "<u2", 32: "<i4"}
_BOOKKEEPING_SAMPLES = 2  # a scan counter and a mark
_MEGAHERTZ_OF_MODEL = {
    "3207": 100.0,
    "5106": 200.0,
    "50270": 270.0,
    "50300": 300.0,
    "D50300": 300.0,
    "350": 350.0,
    "5103": 400.0,
    "50400": 400.0,
    "D50800": 800.0,
    "3101": 900.0,
}
_DUAL_FREQUENCY = b"300/800D"


def read_gssi(path: Path) -> list[Line]:
    """A line for each antenna. Channels that are alike form one line, as an array's."""
    headers = _read_headers(path)
    header = headers[0]
    per_metre, per_second, per_mark, permittivity = (
        float(header[key])
        for key in ("scans_per_metre", "scans_per_second", "metres_per_mark", "permittivity")
    )
    if not (per_metre == 0 or 1 / limits.MAX_METRES <= per_metre <= 1e5):
        raise RadarError(f"{path}: its header gives {per_metre:g} scans a metre")
    code, samples, bits = (int(header[key]) for key in ("data_offset", "samples", "bits"))
    offset = _BLOCK * (code if code < _BLOCK else len(headers))
    record = np.dtype((_SAMPLE_TYPES[bits], (len(headers), samples)))
    scans, notes = count_scans(path, record.itemsize, offset)

    def read(channels: list[int], start: int, count: int) -> np.ndarray:
        values = read_records(path, record, start, count, offset)[:, channels]
        if bits < 32:  # stored unsigned
            values = (values.astype(np.int32) - 2 ** (bits - 1)).astype(np.int16)
        values[..., :_BOOKKEEPING_SAMPLES] = values[..., _BOOKKEEPING_SAMPLES, None]
        return values

    antennas: dict[tuple[float, float | None, bytes], list[int]] = {}
    for channel, (window, name) in enumerate(headers[["window", "antenna"]].tolist()):
        antennas.setdefault((window, _frequency(headers, channel), name), []).append(channel)
    log = find_beside(path, ".dzg")
    fixes = read_nmea(log, r"\$GSSIS,(\d{1,9})\b", first_scan=0) if log else {}
    marks = () if per_metre else _marks(path, record, scans, offset)
    unplaced = f"{path.name} does not say where its channels are on the vehicle."
    return [
        Line(
            StoredTraces(path, (scans, len(channels), samples), partial(read, channels)),
            sample_interval=window / samples,
            step=1 / per_metre if per_metre else None,
            scan_rate=per_second if not per_metre and 0 < per_second < 1e6 else None,
            channel_offsets=np.zeros((len(channels), 2)),
            permittivity=round(permittivity, 4)
            if 1 <= permittivity <= limits.MAX_PERMITTIVITY
            else None,
            frequency=frequency,
            notes=(*notes, unplaced) if len(channels) > 1 else notes,
            name=path.stem,
            files=(path, log) if log else (path,),
            marks=marks,
            mark_spacing=round(per_mark, 6) if 1e-3 <= per_mark <= limits.MAX_METRES else None,
            antenna_number=channels[0] + 1 if len(antennas) > 1 else None,
            **fixes,
        )
        for (window, frequency, _), channels in antennas.items()
    ]


def _read_headers(path: Path) -> np.ndarray:
    blocks = np.fromfile(path, HEADER, limits.MAX_CHANNELS)
    if len(blocks) == 0:
        raise RadarError(f"{path} is cut short: a DZT header has {_BLOCK} bytes")
    samples, bits, channels = (int(blocks[0][key]) for key in ("samples", "bits", "channels"))
    window = float(blocks[0]["window"])
    if not (
        samples >= limits.MIN_SAMPLES
        and bits in _SAMPLE_TYPES
        and 1 <= channels <= len(blocks)
        and blocks[0]["data_offset"] >= channels
    ):
        raise RadarError(
            f"{path} is damaged or not a DZT: its header gives {channels} channels of "
            f"{samples} samples of {bits} bits in {window:g} ns"
        )
    for number, window in enumerate(blocks["window"][:channels].tolist(), 1):
        if not limits.MIN_SAMPLE_INTERVAL <= window / samples <= limits.MAX_SAMPLE_INTERVAL:
            raise RadarError(f"{path} is damaged: channel {number} has a window of {window:g} ns")
    return blocks[:channels]


def _frequency(headers: np.ndarray, channel: int) -> float | None:
    if len(headers) == 2 and headers[0]["antenna"].startswith(_DUAL_FREQUENCY):
        # The name does not say which is which. The higher comes first, and never looks deeper.
        higher = int(headers[1]["window"] < headers[0]["window"])
        return 800.0 if channel == higher else 300.0
    name = headers[channel]["antenna"].decode("latin-1").partition("\0")[0].strip()
    return frequency_in(name) or _MEGAHERTZ_OF_MODEL.get(name.rstrip("ADHPS"))


def _marks(path: Path, scan: np.dtype, scans: int, offset: int) -> tuple[int, ...]:
    """The scans whose second sample differs from the usual one. A held button is one mark."""
    record = record_type({"mark": (scan.base.str, scan.base.itemsize)}, scan.itemsize)
    words = read_field(path, record, "mark", scans, offset)
    values, counts = np.unique(words, return_counts=True)
    if counts.max() < 0.75 * scans:  # processing has written signal over them
        return ()
    marked = (words != values[counts.argmax()]).astype(int)
    return tuple(np.flatnonzero(np.diff(marked, prepend=0) > 0).tolist())
