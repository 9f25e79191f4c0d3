"""A GPR system's sampling and the layout of its antennas."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.limits import check_scan_size
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import ImagingSettings

_WIDEST_PITCH = 0.5  # metres; antennas farther apart record lines of their own
_ROW_DEPTH = 0.3  # metres along the track within which channels count as one row


class Bank(NamedTuple):
    """Neighbouring channels that are focused together, from left to right."""

    channels: np.ndarray
    right: np.ndarray
    forward: np.ndarray

    @property
    def pitch(self) -> float:
        """Metres between neighbours; 0 for a single channel."""
        return float(np.ptp(self.right)) / max(len(self.right) - 1, 1)


@dataclass(frozen=True)
class GprSystem:
    samples: int
    sample_interval: float
    """Nanoseconds."""
    offsets: tuple[tuple[float, float], ...]
    """Metres right and forward, for each channel in use."""
    separation: float = 0.0
    """Metres from transmitter to receiver, taken to lie along the track. 0 if not known."""
    step: float | None = None
    """Metres between scans, or None if a clock triggers them."""
    first_channel: int = 0

    @classmethod
    def of(cls, line: Line, settings: ImagingSettings) -> "GprSystem":
        """The system that recorded `line`. Settings override its header."""
        check_scan_size(line.name, line.channels, line.samples)
        if settings.channel > line.channels:
            advice = "; antenna chooses among the file's antennas" if line.antenna_number else ""
            raise RadarError(f"channel = {settings.channel}, but there are {line.channels}{advice}")
        offsets = np.array(line.channel_offsets, float)
        if settings.channel_spacing:
            places = np.arange(line.channels) - (line.channels - 1) / 2
            offsets = np.column_stack([places * settings.channel_spacing, 0 * places])
        offsets *= (-1 if settings.flip_across else 1, -1 if settings.flip_along else 1)
        first = max(settings.channel - 1, 0)
        used = offsets[first : settings.channel or None]
        return cls(
            line.samples,
            line.sample_interval,
            tuple(map(tuple, used.tolist())),
            settings.antenna_separation or line.antenna_separation,
            settings.scan_spacing or line.step,
            first,
        )

    def assuming(self, separation: float) -> "GprSystem":
        """With this separation, unless its own is known."""
        return replace(self, separation=self.separation or separation)

    def select(self, traces: np.ndarray) -> np.ndarray:
        """The channels in use, from scans as they were recorded."""
        return traces[:, self.first_channel : self.first_channel + len(self.offsets)]

    def banks(self) -> list[Bank]:
        """Rows far ahead of each other follow different paths in a bend, so each is a bank."""
        right, forward = np.array(self.offsets).T
        by_row = np.argsort(forward, kind="stable")
        banks = []
        for row in np.split(by_row, np.flatnonzero(np.diff(forward[by_row]) > _ROW_DEPTH) + 1):
            row = row[np.argsort(right[row], kind="stable")]
            gaps = np.diff(right[row])
            if (gaps < 1e-4).any():
                raise RadarError(
                    "several channels have the same offset: give channel_spacing if they form "
                    "an array, or choose one with channel"
                )
            holes = (
                np.flatnonzero(gaps > min(2.5 * np.median(gaps) if len(gaps) else 0, _WIDEST_PITCH))
                + 1
            )
            banks += [Bank(part, right[part], forward[part]) for part in np.split(row, holes)]
        return banks


def geometry_of(line: Line) -> dict[str, Any]:
    """What a line's header says of its GPR system, as the settings of a live mosaic."""
    right, forward = (" ".join(f"{x:.6g}" for x in axis) for axis in line.channel_offsets.T)
    return {
        "channels": line.channels,
        "sample_interval": float(line.sample_interval),
        "scan_spacing": float(line.step or 0),
        "antenna_separation": float(line.antenna_separation),
        "channel_right": right,
        "channel_forward": forward,
    }


def scans_of(line: Line, system: GprSystem, start: int, count: int) -> np.ndarray:
    traces = system.select(line.traces[start : start + count])
    if not len(traces):
        raise RadarError(f"{line.name} holds no scans")
    if traces.dtype.kind == "f" and not np.isfinite(traces).all():
        scan = start + int(np.argmin(np.isfinite(traces).all(axis=(1, 2))))
        raise RadarError(f"scan {scan + 1} of {line.name} holds values that are not numbers")
    return traces
