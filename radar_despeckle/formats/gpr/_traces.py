"""Traces that stay on disk until they are sliced."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.limits import check_scan_size

MAX_SCANS = 2**31


@dataclass(frozen=True)
class StoredTraces:
    """Reads rather than maps the file, since mapped pages would count as the process's memory."""

    path: Path
    shape: tuple[int, int, int]
    read: Callable[[int, int], np.ndarray]
    """Given the first scan and a count of at least one."""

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


def count_scans(path: Path, scan_bytes: int, offset: int = 0) -> int:
    """How many scans follow `offset`. A part of one means the file or its header is wrong."""
    scans, left_over = divmod(max(path.stat().st_size - offset, 0), scan_bytes)
    if left_over:
        raise RadarError(
            f"{path} is cut short, or its header is wrong: it ends {left_over} bytes into "
            f"scan {scans + 1}, and a scan has {scan_bytes}"
        )
    if not scans:
        raise RadarError(f"{path} is cut short or empty: it holds no scans")
    return scans


def check_count(path: Path, found: int, stated: int, source: str) -> None:
    """Compare a file's traces with its header's count, which is 0 if recording never closed."""
    if stated and found != stated:
        cause = "is cut short" if found < stated else "contradicts its header"
        raise RadarError(f"{path} {cause}: it holds {found} traces, and {source} says {stated}")


def read_records(
    path: Path, record: np.dtype, start: int, count: int, offset: int = 0
) -> np.ndarray:
    records = np.fromfile(path, record, count, offset=offset + start * record.itemsize)
    if len(records) != count:
        raise RadarError(f"{path} was cut short while it was being read")
    return records


def headerless_traces(path: Path, dtype: str, channels: int, samples: int) -> StoredTraces:
    record = np.dtype((dtype, (channels, samples)))
    shape = (count_scans(path, record.itemsize), channels, samples)
    return StoredTraces(path, shape, lambda start, count: read_records(path, record, start, count))
