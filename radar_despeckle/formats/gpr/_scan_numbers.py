"""GNSS logs that still count the scans as recorded, after lines were joined or reversed."""

from dataclasses import dataclass, fields, replace

import numpy as np

from radar_despeckle.gpr.line import Fixes, Line

MISNUMBERED = "misnumbered"
_RUN = 3  # rising numbers either side of a restart; fewer are a damaged row


@dataclass(frozen=True, eq=False)
class RestartedFixes(Fixes):
    """In the log's own numbers, until `renumbered` holds them against the line's scans."""

    part: np.ndarray
    """For each fix, how many restarts came before it."""
    numbers: list[np.ndarray]
    """The scans that each part names."""


def find_restarts(numbers: np.ndarray) -> list[int]:
    """Where rising numbers fall back to the beginning, and rise again over those used before."""
    restarts, steps = [0], np.diff(numbers)
    for at in (np.flatnonzero(steps < 0) + 1).tolist():
        before, after = numbers[restarts[-1] : at], numbers[at:]
        if min(len(before), len(after)) < _RUN:
            continue
        rising = (np.diff(before[-_RUN:]) > 0).all() and (np.diff(after[:_RUN]) > 0).all()
        again = after[0] <= before[_RUN - 1] and after[1] < before[-1] and after.max() > before[0]
        if rising and again:
            restarts.append(at)
    return restarts[1:]


def renumbered(line: Line) -> Line:
    """With the parts of a restarted log put end to end, if they add up to its scans."""
    if not isinstance(log := line.fixes, RestartedFixes):
        return line
    lengths = np.array([part[-1] + 1 for part in log.numbers])
    said = f"{line.name}: the scan numbers of its GNSS log restart after {lengths[0]:,}"
    # Each part may go on for about one interval after its last entry.
    unlogged = line.scans - lengths.sum()
    interval = np.median(np.concatenate([np.diff(part) for part in log.numbers]))
    if not -len(lengths) <= unlogged <= 2 * interval * len(lengths):
        said += f", and add up to {lengths.sum():,} for {line.scans:,} scans, so it is not used."
        none, rejected = _at_scans(log, log.scan[:0]), {**line.rejected, MISNUMBERED: len(log)}
        return replace(line, fixes=none, rejected=rejected).noting(said)
    lengths += max(unlogged, 0) // len(lengths)
    scan = log.scan + (np.cumsum(lengths) - lengths)[log.part]
    said += f"; its {len(lengths)} parts were put end to end"
    said += f", to within {unlogged:,} scans." if unlogged > 0 else "."
    return replace(line, fixes=_at_scans(log, scan)).noting(said)


def turned_with_its_scans(line: Line) -> Line:
    """Sensors & Software's editor may reverse a line, and leave its log as it is."""
    log = line.fixes
    if not line.reversed_by_editor or log is None or len(log) < 2 or not log.time[-1] > log.time[0]:
        return line
    backwards = Fixes(**{name: values[::-1] for name, values in vars(log).items()})
    scan = (line.scans - 1 - backwards.scan).clip(0)
    said = f"{line.name}: its header says that it was reversed, so its GNSS log was reversed too."
    return replace(line, fixes=_at_scans(backwards, scan)).noting(said)


def _at_scans(log: Fixes, scan: np.ndarray) -> Fixes:
    order = np.argsort(scan, kind="stable")
    columns = {field.name: getattr(log, field.name) for field in fields(Fixes)} | {"scan": scan}
    return Fixes(**{name: values[order] for name, values in columns.items()})
