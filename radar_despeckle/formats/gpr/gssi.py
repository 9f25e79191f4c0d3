"""GSSI: a `.DZT` with a binary header for each channel, and NMEA in a `.DZG`."""

from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._text import find_beside, frequency_in
from radar_despeckle.formats.gpr._traces import StoredTraces, count_scans, read_records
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
    "window": ("<f4", 26),
    "channels": ("<u2", 52),
    "permittivity": ("<f4", 54),
    "antenna": ("S14", 98),
}
HEADER = np.dtype(
    {
        "names": list(_FIELDS),
        "formats": [kind for kind, _ in _FIELDS.values()],
        "offsets": [offset for _, offset in _FIELDS.values()],
        "itemsize": _BLOCK,
    }
)
_SAMPLE_TYPES = {8: "u1", 16: "<u2", 32: "<i4"}
_BOOKKEEPING_SAMPLES = 2  # a scan counter and a mark


def read_gssi(path: Path) -> Line:
    headers = _read_headers(path)
    header = headers[0]
    channels, notes = len(headers), []
    if any(len(set(headers[key])) > 1 for key in ("window", "antenna")):
        channels = 1
        notes.append(f"{path.name} mixes antennas or time windows. Only channel 1 is read.")
    elif channels > 1:
        notes.append(f"{path.name} does not say where its {channels} channels are on the vehicle.")
    per_metre, per_second, permittivity = (
        float(header[key]) for key in ("scans_per_metre", "scans_per_second", "permittivity")
    )
    if not (per_metre == 0 or 1 / limits.MAX_METRES <= per_metre <= 1e5):
        raise RadarError(f"{path}: its header gives {per_metre:g} scans a metre")
    log = find_beside(path, ".dzg")
    return Line(
        _traces(path, headers, channels),
        sample_interval=float(header["window"]) / int(header["samples"]),
        step=1 / per_metre if per_metre else None,
        scan_rate=per_second if not per_metre and 0 < per_second < 1e6 else None,
        channel_offsets=np.zeros((channels, 2)),
        permittivity=round(permittivity, 4)
        if 1 <= permittivity <= limits.MAX_PERMITTIVITY
        else None,
        frequency=frequency_in(header["antenna"].decode("latin-1")),
        notes=tuple(notes),
        name=path.stem,
        files=(path, log) if log else (path,),
        **(read_nmea(log, r"\$GSSIS,(\d{1,9})\b", first_scan=0) if log else {}),
    )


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
        and limits.MIN_SAMPLE_INTERVAL <= window / samples <= limits.MAX_SAMPLE_INTERVAL
    ):
        raise RadarError(
            f"{path} is damaged or not a DZT: its header gives {channels} channels of "
            f"{samples} samples of {bits} bits in {window:g} ns"
        )
    return blocks[:channels]


def _traces(path: Path, headers: np.ndarray, channels: int) -> StoredTraces:
    code, samples, bits = (int(headers[0][key]) for key in ("data_offset", "samples", "bits"))
    offset = _BLOCK * (code if code < _BLOCK else len(headers))
    record = np.dtype((_SAMPLE_TYPES[bits], (len(headers), samples)))

    def read(start: int, count: int) -> np.ndarray:
        values = read_records(path, record, start, count, offset)[:, :channels]
        if bits < 32:  # stored unsigned
            values = (values.astype(np.int32) - 2 ** (bits - 1)).astype(np.int16)
        values[..., :_BOOKKEEPING_SAMPLES] = values[..., _BOOKKEEPING_SAMPLES, None]
        return values

    return StoredTraces(path, (count_scans(path, record.itemsize, offset), channels, samples), read)
