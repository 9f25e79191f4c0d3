"""Traces that stay on disk until they are sliced."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._text import Header
from radar_despeckle.gpr.limits import check_scan_size

MAX_SCANS = 2**31
_CHUNK_BYTES = 2**24


class NotAProfileError(RadarError):
    """A sound file whose antennas did not travel together, so that it cannot be imaged."""

    def __init__(self, path: Path, evidence: str) -> None:
        self.evidence = f"{evidence}, so it is not a profile"
        super().__init__(f"{path} cannot be mapped or migrated: {self.evidence}")


@dataclass(frozen=True)
class StoredTraces:
    """Reads rather than maps the file, since mapped pages would count as the process's memory."""

    path: Path
    shape: tuple[int, int, int]
    read: Callable[[int, int], np.ndarray]
    """Given the first scan and a count of at least one."""
    notes: tuple[str, ...] = ()
    """What is missing from the file."""

    def __post_init__(self) -> None:
        check_scan_size(self.path, *self.shape[1:])

    def __getitem__(self, scans: slice, /) -> np.ndarray:
        start, stop, stride = scans.indices(self.shape[0])
        if stride < 1:
            raise IndexError("stored traces are read forwards")
        if stop <= start:
            return np.empty((0, *self.shape[1:]), np.float32)
        values = self.read(start, stop - start).reshape(stop - start, *self.shape[1:])
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            scan = start + int(np.isfinite(values).all(axis=(1, 2)).argmin())
            raise RadarError(f"{self.path}: scan {scan + 1} holds values that are not numbers")
        return values[::stride]


def count_scans(
    path: Path, scan_bytes: int, offset: int = 0, stated: float = 0
) -> tuple[int, tuple[str, ...]]:
    """The whole scans after `offset`, and a note if there is more to tell.

    `stated` is the header's count, which is 0 if there is none or recording never closed.
    """
    scans, left_over = divmod(max(path.stat().st_size - offset, 0), scan_bytes)
    if not scans:
        raise RadarError(f"{path} is cut short or empty: it holds no scans")
    faults = [f"ends inside scan {scans + 1:,}"] if left_over else []
    if stated and stated != scans:
        faults.append(f"should hold {stated:,.10g} scans by its header")
    note = f"{path.name} {' and '.join(faults)}. Its {scans:,} whole scans are used."
    return scans, (note,) if faults else ()


def record_type(fields: dict[str, tuple[str, int]], size: int) -> np.dtype:
    """A record of `size` bytes, from each field's type and offset."""
    kinds, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": kinds, "offsets": offsets, "itemsize": size})


def read_records(
    path: Path, record: np.dtype, start: int, count: int, offset: int = 0
) -> np.ndarray:
    records = np.fromfile(path, record, count, offset=offset + start * record.itemsize)
    if len(records) != count:
        raise RadarError(f"{path} was cut short while it was being read")
    return records


def read_field(path: Path, record: np.dtype, name: str, scans: int, offset: int) -> np.ndarray:
    """One field of every record, without holding the file in memory."""
    chunk = max(_CHUNK_BYTES // record.itemsize, 1)
    return np.concatenate(
        [
            read_records(path, record, start, min(chunk, scans - start), offset)[name].copy()
            for start in range(0, scans, chunk)
        ]
    )


def headerless_traces(
    path: Path, dtype: str, channels: int, samples: int, header: Header
) -> StoredTraces:
    """Only the header says where a scan ends, so a wrong one must not pass for a cut file."""
    record = np.dtype((dtype, (channels, samples)))
    stated = header.count("LAST TRACE", 0, MAX_SCANS, 0) / channels
    scans, notes = count_scans(path, record.itemsize, stated=stated)
    if notes and not (stated and abs(scans - stated) <= 1):
        half_the_bits = 2 * path.stat().st_size == stated * record.itemsize
        if 0 < stated < scans or half_the_bits or not window_agrees(header):
            raise RadarError(
                f"{path} contradicts its header: it holds "
                f"{path.stat().st_size * channels / record.itemsize:.10g} traces of {samples} "
                f"samples, and LAST TRACE in {header.path.name} says {stated * channels:.0f}"
            )
    return StoredTraces(
        path,
        (scans, channels, samples),
        lambda start, count: read_records(path, record, start, count),
        notes,
    )


def window_agrees(header: Header) -> bool:
    """Whether TIMEWINDOW bears out SAMPLES and FREQUENCY."""
    interval = 1e3 / header.number("FREQUENCY", 0, 1e9)
    window = header.number("SAMPLES", 0, 1e9) * interval
    return abs(header.number("TIMEWINDOW", 0, 1e9, window) - window) <= 0.01 * window + interval
