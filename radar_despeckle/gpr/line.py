"""One recorded GPR line, as every reader returns it. Units are metres, nanoseconds and degrees."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

UNKNOWN_QUALITY = -1
"""The fix quality of a source that gives no GGA code, such as RMC sentences or a `.cor` file."""


class Traces(Protocol):
    """Scan x channel x sample values, signed and centred on zero. A numpy array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, scans: slice, /) -> np.ndarray:
        """Read a run of scans, and no others."""


@dataclass(frozen=True, eq=False)
class Fixes:
    """GNSS fixes in WGS 84, in scan order. Every array has one value for each fix."""

    scan: np.ndarray
    """The scan at which the fix was logged, from 0. It can repeat, and pass the last scan."""
    latitude: np.ndarray
    longitude: np.ndarray
    height: np.ndarray
    """NaN where it is not given, as for `time`, `accuracy` and `hdop`."""
    quality: np.ndarray
    """GGA's code (1 autonomous, 2 differential, 4 RTK, 5 float RTK...) or `UNKNOWN_QUALITY`."""
    time: np.ndarray
    """Seconds since the midnight before the first fix."""
    accuracy: np.ndarray
    """The receiver's own figure, in metres."""
    hdop: np.ndarray

    def __len__(self) -> int:
        return len(self.scan)


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Surveyed positions on a plane whose coordinate system the file does not name."""

    scan: np.ndarray
    """From 0, rising. Scans in between lie on the straight line between their neighbours."""
    east: np.ndarray
    north: np.ndarray
    height: np.ndarray
    """NaN where it is not given."""

    def __len__(self) -> int:
        return len(self.scan)


@dataclass(frozen=True, eq=False)
class Line:
    traces: Traces
    sample_interval: float
    """Nanoseconds between samples."""
    step: float | None = None
    """Metres between scans, or None if a clock and not a wheel triggered them."""
    channel_offsets: np.ndarray = field(default_factory=lambda: np.zeros((1, 2)))
    """Channel x (right, forward): each antenna pair's midpoint, as the header gives it."""
    antenna_separation: float = 0.0
    """Between transmitter and receiver; 0 if the header does not say."""
    permittivity: float | None = None
    """What the operator entered."""
    frequency: float | None = None
    """The antenna's nominal frequency, in MHz."""
    scan_rate: float | None = None
    """Scans a second, if a clock triggered them."""
    fixes: Fixes | None = None
    """None without a GNSS file; empty if it holds no usable fix."""
    coordinates: Coordinates | None = None
    rejected: dict[str, int] = field(default_factory=dict)
    """How many position records were left out, by cause, such as "corrupt" or "no fix"."""
    notes: tuple[str, ...] = ()
    """What the user should be told about the files, one sentence each."""
    name: str = "line"
    files: tuple[Path, ...] = ()
    """Every file that was read, so that no output replaces one."""
    marks: tuple[int, ...] = ()
    """The scans, from 0, that the operator marked while a clock triggered them."""
    mark_spacing: float | None = None
    """Metres between those marks."""
    antenna_number: int | None = None
    """From 1, if the file holds the lines of several antennas."""
    reversed_by_editor: bool = False
    """Whether its header says that the scans were put in reverse order after recording."""

    @property
    def scans(self) -> int:
        return self.traces.shape[0]

    @property
    def channels(self) -> int:
        return self.traces.shape[1]

    @property
    def samples(self) -> int:
        return self.traces.shape[2]

    def noting(self, *notes: str) -> "Line":
        return replace(self, notes=(*self.notes, *notes)) if notes else self
