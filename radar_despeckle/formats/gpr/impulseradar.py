"""ImpulseRadar: `<lane>_A01.iprb` with an `.iprh` header for each channel, and `<lane>.cor`."""

import re
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._text import Header, frequency_in, shared_stem
from radar_despeckle.formats.gpr._traces import StoredTraces, headerless_traces
from radar_despeckle.formats.gpr.mala import read_positions, read_sampling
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
    names = [f"{path.stem[:-4]}_A{channel:02}{path.suffix}" for channel in range(1, 100)]
    present = [n for n, name in enumerate(names, 1) if path.with_name(name).is_file()]
    channels = max(*present, 1, header.count("CHANNELS", 0, len(names), 0))
    files = [path.with_name(name) for name in names[:channels]]
    for file in files:
        if not file.is_file():
            raise RadarError(f"{file} is missing from an array of {channels} channels")
    frequency = _frequency(header)
    return [file for file in files if _frequency(Header(file, ".iprh", ":")) == frequency]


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
    scans, longest = (pick(channel.shape[0] for channel in channels) for pick in (min, max))
    shortest = next(channel for channel in channels if channel.shape[0] == scans)
    fields["notes"] += shortest.notes
    if scans < longest:
        fields["notes"] += (
            f"{shortest.path.name} is shorter than another channel, so the last "
            f"{longest - scans:,} of {longest:,} scans are left out.",
        )

    def read(start: int, count: int) -> np.ndarray:
        return np.concatenate([channel.read(start, count) for channel in channels], axis=1)

    return Line(
        StoredTraces(path, (scans, len(paths), samples), read),
        channel_offsets=np.array([_offset(header) for header in headers]),
        frequency=_frequency(first),
        name=shared_stem(path) if len(paths) > 1 else path.stem,
        **fields,
        **read_positions(path, [*paths, *(header.path for header in headers)], fix_codes=True),
    )


def _frequency(header: Header) -> float | None:
    return frequency_in(header.text("ANTENNA", ""))


def _channel(path: Path, header: Header, samples: int) -> StoredTraces:
    bits = header.count("DATA VERSION", 16, 32)
    if bits not in (16, 32):
        raise header.error(f"DATA VERSION is {bits}, not 16 or 32")
    return headerless_traces(path, f"<i{bits // 8}", 1, samples, header)


def _offset(header: Header) -> list[float]:
    keys = ("CH_X_OFFSET", "CH_Y_OFFSET")
    return [header.number(key, -limits.MAX_METRES, limits.MAX_METRES, 0.0) for key in keys]
