"""ImpulseRadar: `<lane>_A01.iprb` with an `.iprh` header for each channel, and `<lane>.cor`."""

import re
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._text import Header, find_beside, frequency_in
from radar_despeckle.formats.gpr._traces import (
    MAX_SCANS,
    StoredTraces,
    check_count,
    headerless_traces,
)
from radar_despeckle.formats.gpr.cor import read_cor
from radar_despeckle.formats.gpr.mala import read_sampling
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import Line

_CHANNEL_SUFFIX = re.compile(r"_A\d\d$")
_SAME_IN_EVERY_CHANNEL = ("SAMPLES", "FREQUENCY", "DATA VERSION")


def channel_files(path: Path) -> list[Path]:
    """The data files of the line that `path` belongs to.

    Only an array's headers place their channels. The channels of a two-frequency antenna see the
    same ground at different scales, so each is a line of its own.
    """
    header = Header(path, ".iprh", ":")
    if "CH_X_OFFSET" not in header or not _CHANNEL_SUFFIX.search(path.stem):
        return [path]
    names = [f"{_lane(path)}_A{channel:02}{path.suffix}" for channel in range(1, 100)]
    present = [n for n, name in enumerate(names, 1) if path.with_name(name).is_file()]
    channels = max(*present, 1, header.count("CHANNELS", 0, len(names), 0))
    files = [path.with_name(name) for name in names[:channels]]
    for file in files:
        if not file.is_file():
            raise RadarError(f"{file} is missing from an array of {channels} channels")
    return files


def read_impulseradar(path: Path) -> Line:
    paths = channel_files(path)
    headers = [Header(channel, ".iprh", ":") for channel in paths]
    first = headers[0]
    samples, fields = read_sampling(first, timed=first.text("TRIG SOURCE", "").lower() == "time")
    for header in headers:
        for key in _SAME_IN_EVERY_CHANNEL:
            if header.number(key, 0, 1e9) != first.number(key, 0, 1e9):
                raise header.error(f"{key} differs from that of {first.path.name}")
    channels = [_channel(*pair, samples) for pair in zip(paths, headers, strict=True)]
    scans = max(channel.shape[0] for channel in channels)
    for channel in channels:
        check_count(channel.path, channel.shape[0], scans, "the longest channel")

    def read(start: int, count: int) -> np.ndarray:
        return np.concatenate([channel.read(start, count) for channel in channels], axis=1)

    files = [*paths, *(header.path for header in headers)]
    if cor := find_beside(path.with_stem(_lane(path)), ".cor"):
        fields |= read_cor(cor, fix_codes=True)
        files.append(cor)
    return Line(
        StoredTraces(path, (scans, len(paths), samples), read),
        channel_offsets=np.array([_offset(header) for header in headers]),
        frequency=frequency_in(first.text("ANTENNA", "")),
        name=_lane(path) if len(paths) > 1 else path.stem,
        files=tuple(files),
        **fields,
    )


def _lane(path: Path) -> str:
    return _CHANNEL_SUFFIX.sub("", path.stem) or path.stem


def _channel(path: Path, header: Header, samples: int) -> StoredTraces:
    bits = header.count("DATA VERSION", 16, 32)
    if bits not in (16, 32):
        raise header.error(f"DATA VERSION is {bits}, not 16 or 32")
    traces = headerless_traces(path, f"<i{bits // 8}", 1, samples)
    stated = header.count("LAST TRACE", 0, MAX_SCANS, 0)
    check_count(path, traces.shape[0], stated, f"LAST TRACE in {header.path.name}")
    return traces


def _offset(header: Header) -> list[float]:
    keys = ("CH_X_OFFSET", "CH_Y_OFFSET")
    return [header.number(key, -limits.MAX_METRES, limits.MAX_METRES, 0.0) for key in keys]
