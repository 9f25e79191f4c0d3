"""A GPR survey as the messages that a radar and a GNSS receiver would have sent."""

import heapq
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.codec import IMAGE, STRING, Codec, Message, Topic
from radar_despeckle.formats.gpr import is_survey, read_survey
from radar_despeckle.formats.navigation import NavSatFix
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.gpr.antenna_choice import choose_antenna
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.gpr.imaging.antennas import geometry_of
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import LineSettings
from radar_despeckle.gpr.spacing import space_by_marks

SIMULATOR = "gpr_simulator"
_GEOMETRY = Topic(f"/{topics.GPR_GEOMETRY}", STRING, latched=True)
_START = 1_700_000_000 * 10**9  # survey files do not all have a date
_BETWEEN_LINES = 1.0  # seconds; with the jump in position, it ends the track
_MESSAGE_SECONDS = 0.025
_UNTIMED_RATE = 100.0  # scans a second, where nothing tells


@dataclass(frozen=True)
class GprSurvey:
    lines: Sequence[Line]
    start: int = _START
    """Nanoseconds at which the first line begins. The others follow it."""

    def __len__(self) -> int:
        return sum(line.scans for line in self.lines)

    def files(self) -> list[Path]:
        return [file for line in self.lines for file in line.files]

    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(note for line in self.lines for note in line.notes))
        if lost := sum(line.fixes is None or len(line.fixes) < 2 for line in self.lines):
            notes.append(f"{lost} line(s) have no GNSS fixes, so the mosaicker cannot place them.")
        if any(line.coordinates is not None for line in self.lines):
            notes.append("A bag does not carry east and north coordinates; mosaic uses them.")
        return notes

    def geometry(self) -> dict[str, Any]:
        """The mosaicker's parameters that describe the radar."""
        first = geometry_of(self.lines[0])
        for line in self.lines:
            if differing := [
                name for name, value in geometry_of(line).items() if value != first[name]
            ]:
                raise RadarError(
                    f"{line.name} and {self.lines[0].name} differ in {differing[0]}, "
                    "so they cannot share a topic"
                )
        return first

    def topics(self, codec: Codec) -> set[Topic]:
        kinds = {Topic(f"/{topics.GPR_SCAN}", IMAGE), _GEOMETRY}
        if any(line.fixes is not None for line in self.lines):
            kinds.add(codec.fix(NavSatFix(0, (0, 0, 0))).topic)
        return kinds

    def messages(self, codec: Codec) -> Iterator[tuple[Message, int]]:
        """In time order, each with the number of scans that it holds."""
        yield codec.latched_text(topics.GPR_GEOMETRY, self.start, json.dumps(self.geometry())), 0
        start = self.start
        for line in self.lines:
            scans, fixes = (start + np.rint(1e9 * times).astype(np.int64) for times in _times(line))
            streams = _fix_messages(line, fixes, codec), _scan_messages(line, scans, codec)
            yield from heapq.merge(*streams, key=lambda entry: entry[0].time)
            pause = max(
                _BETWEEN_LINES * 1e9, 5 * np.median(np.diff(fixes)) if len(fixes) > 1 else 0
            )
            start = int(max([scans[-1], *fixes[-1:]])) + round(pause)


def open_gpr_survey(path: Path, settings: LineSettings | None = None) -> GprSurvey | None:
    """A folder of lines, one line or `gpr_simulator`; None if `path` is none of these."""
    simulated = not path.exists() and str(path) == SIMULATOR
    if not (simulated or is_survey(path)):
        return None
    require_gpr_extra()
    if not simulated:
        settings = settings or LineSettings()
        lines = choose_antenna(read_survey(path), settings.antenna)
        return GprSurvey([space_by_marks(line, settings.mark_spacing) for line in lines])
    from radar_despeckle.gpr.simulator import demo_road, survey

    return GprSurvey([lane.line for lane in survey(demo_road())])


def is_gpr_bag(recording: Recording) -> bool:
    """Whether this is a bag whose only scans are a GPR's."""
    return f"/{recording.choices().get('scan_topic')}".endswith(f"/{topics.GPR_SCAN}")


def _times(line: Line) -> tuple[np.ndarray, np.ndarray]:
    """Seconds from the line's start for each scan and each fix, true to their order."""
    scans, fixes = np.arange(line.scans), line.fixes
    if fixes is None or len(fixes) < 2 or not np.ptp(fixes.scan):
        return scans / (line.scan_rate or _UNTIMED_RATE), np.zeros(0)
    # Fixes logged during one scan come after it, and before the next.
    logged = fixes.scan + (np.arange(len(fixes)) - np.searchsorted(fixes.scan, fixes.scan)) * 1e-6
    seconds = fixes.time
    span = seconds[-1] - seconds[0]
    rate = np.ptp(fixes.scan) / span if span > 0 else line.scan_rate or _UNTIMED_RATE
    if not (np.diff(seconds) > 0).all():  # missing, or in whole seconds
        seconds = logged / rate
    beyond = scans - scans.clip(logged[0], logged[-1])
    scan_times = np.interp(scans, logged, seconds) + beyond / rate
    first = min(scan_times[0], seconds[0])
    return scan_times - first, seconds - first


def _scan_messages(line: Line, stamps: np.ndarray, codec: Codec) -> Iterator[tuple[Message, int]]:
    usual = np.median(np.diff(stamps)) / 1e9 if len(stamps) > 1 else 1.0
    stack = int(np.clip(_MESSAGE_SECONDS / max(usual, 1e-9), 1, 32))
    for first in range(0, line.scans, stack):
        scans = line.traces[first : first + stack]
        rows = scans.reshape(-1, line.samples)
        rows = rows.astype(np.int16 if np.can_cast(rows.dtype, np.int16) else np.float32)
        stamp = int(stamps[first + len(scans) - 1])
        yield codec.image(topics.GPR_SCAN, stamp, topics.GPR_FRAME, rows), len(scans)


def _fix_messages(line: Line, stamps: np.ndarray, codec: Codec) -> Iterator[tuple[Message, int]]:
    if (fixes := line.fixes) is None or not len(stamps):
        return
    from radar_despeckle.gpr.positioning.gnss import accuracy_of

    positions = np.column_stack([fixes.latitude, fixes.longitude, fixes.height]).tolist()
    for stamp, position, accuracy in zip(
        stamps.tolist(), positions, accuracy_of(fixes), strict=True
    ):
        covariance = None if math.isnan(accuracy) else np.diag([1, 1, 4]).ravel() * accuracy**2
        yield (
            codec.fix(NavSatFix(stamp, position, None if covariance is None else list(covariance))),
            0,
        )
