"""MALA: samples in `.rd3` (16 bits) or `.rd7` (32), a `.rad` header, and `.cor` or `.pos`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.formats.gpr._text import Header, find_positions, frequency_in
from radar_despeckle.formats.gpr._traces import headerless_traces, window_agrees
from radar_despeckle.formats.gpr.cor import read_cor, write_cor
from radar_despeckle.formats.gpr.table import read_pos, write_fix_table, write_pos
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.line import UNKNOWN_QUALITY, Line

_SAMPLE_TYPES = {".rd3": "<i2", ".rd7": "<i4"}


def read_mala(path: Path) -> Line:
    header = Header(path, ".rad", ":")
    samples, fields = read_sampling(header, timed=header.number("DISTANCE FLAG", 0, 1, 1) == 0)
    channels = header.count("NUMBER_OF_CH", 1, limits.MAX_CHANNELS, 1)
    offsets = _channel_offsets(header, channels)
    traces = headerless_traces(path, _SAMPLE_TYPES[path.suffix.lower()], channels, samples, header)
    fields["notes"] += traces.notes
    return Line(
        traces,
        channel_offsets=offsets,
        frequency=frequency_in(header.text("ANTENNAS", "")),
        name=path.stem,
        **fields,
        **read_positions(path, [path, header.path], fix_codes=False),
    )


def read_positions(path: Path, files: list[Path], fix_codes: bool) -> dict[str, Any]:
    """The fields of a `Line` from its `.cor` and `.pos`, with `files` and those as its files."""
    fields: dict[str, Any] = {}
    if cor := find_positions(path, ".cor"):
        fields |= read_cor(cor, fix_codes=fix_codes)
    # An array names its positions after their source, the first GNSS or total station.
    if pos := find_positions(path, ".pos") or find_positions(path, "_G01.pos"):
        fields["coordinates"] = read_pos(pos)
    return fields | {"files": tuple(filter(None, (*files, cor, pos)))}


def read_sampling(header: Header, timed: bool) -> tuple[int, dict[str, Any]]:
    """The samples in a trace, and the fields of a `Line` whose keys ImpulseRadar shares."""
    samples = header.count("SAMPLES", limits.MIN_SAMPLES, limits.MAX_SAMPLES)
    megahertz = header.number(
        "FREQUENCY", 1e3 / limits.MAX_SAMPLE_INTERVAL, 1e3 / limits.MIN_SAMPLE_INTERVAL
    )
    window = samples * 1e3 / megahertz
    stated = header.number("TIMEWINDOW", 0, 1e9, window)
    notes = []
    if not window_agrees(header):
        notes.append(
            f"{header.path.name} contradicts itself: TIMEWINDOW is {stated:g} ns, but SAMPLES / "
            f"FREQUENCY is {window:g} ns. TIMEWINDOW is ignored."
        )
    step = header.number("DISTANCE INTERVAL", 0, limits.MAX_METRES, 0)
    period = header.number("TIME INTERVAL", 0, 1e6, 0)
    return samples, {
        "sample_interval": 1e3 / megahertz,
        "step": step if step and not timed else None,
        "scan_rate": 1 / period if period and timed else None,
        "antenna_separation": header.number("ANTENNA SEPARATION", 0, limits.MAX_METRES, 0),
        "notes": tuple(notes),
    }


def write_mala(path: Path, line: Line) -> None:
    """Write `path`, an `.rd3` or `.rd7`, with its header and positions.

    A `.cor` has no place for fix codes, so fixes that have them also go into a `.csv`.
    """
    if path.suffix not in _SAMPLE_TYPES:
        raise RadarError(f"cannot write {path}: MALA's samples go in .rd3 or .rd7")
    with ExitStack() as outputs:

        def draft(suffix: str) -> Path:
            return outputs.enter_context(atomic_output(path.with_suffix(suffix)))

        _write_samples(draft(path.suffix), line)
        draft(".rad").write_text(_header_text(line), newline="\r\n")
        if line.fixes is not None:
            write_cor(draft(".cor"), line.fixes)
            if (line.fixes.quality != UNKNOWN_QUALITY).any():
                write_fix_table(draft(".csv"), line.fixes)
        if line.coordinates is not None:
            write_pos(draft(".pos"), line.coordinates)


def _channel_offsets(header: Header, channels: int) -> np.ndarray:
    offsets = np.zeros((channels, 2))
    for axis, key in enumerate(("CH_X_OFFSETS", "CH_Y_OFFSETS")):
        if key in header or axis == 0 and channels > 1:
            values = header.numbers(key, limits.MAX_METRES)
            if len(values) != channels:
                raise header.error(f"{key} has {len(values)} values for {channels} channels")
            offsets[:, axis] = values
    return offsets


def _write_samples(path: Path, line: Line) -> None:
    dtype = np.dtype(_SAMPLE_TYPES[path.suffix])
    span = np.iinfo(dtype)
    with path.open("wb") as file:
        for start in range(0, line.scans, 256):
            values = np.rint(line.traces[start : start + 256].astype(np.float64))
            if not (values.min() >= span.min and values.max() <= span.max):
                raise RadarError(f"cannot write {path.name}: its values pass {span.bits} bits")
            file.write(values.astype(dtype).tobytes())


def _header_text(line: Line) -> str:
    right, forward = (" ".join(f"{x:.6f}" for x in axis) for axis in line.channel_offsets.T)
    values = {
        "SAMPLES": line.samples,
        "FREQUENCY": 1e3 / line.sample_interval,
        "DISTANCE FLAG": int(line.step is not None),
        "TIME FLAG": int(line.step is None),
        "TIME INTERVAL": 1 / line.scan_rate if line.scan_rate else 0,
        "DISTANCE INTERVAL": line.step or 0,
        "ANTENNAS": f"{line.frequency:g} MHz" if line.frequency else "",
        "ANTENNA SEPARATION": line.antenna_separation,
        "TIMEWINDOW": line.samples * line.sample_interval,
        "LAST TRACE": line.scans * line.channels,
        "NUMBER_OF_CH": line.channels,
        "CH_X_OFFSETS": right,
        "CH_Y_OFFSETS": forward,
    }
    return "".join(f"{key}:{value}\n" for key, value in values.items())
