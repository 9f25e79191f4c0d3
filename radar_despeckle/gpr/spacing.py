"""A line that a clock triggered, resampled to even steps by its marks or its positions."""

from dataclasses import dataclass, fields, replace

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.line import Coordinates, Fixes, Line, Traces

_MAX_AVERAGED = 16  # scans in one step; a standstill has more, and they add nothing
_CHUNK = 256  # recorded scans held at once
_FINEST = 0.001  # metres


@dataclass(frozen=True, eq=False)
class _Resampled:
    """Each scan is the mean of the recorded ones around it, or lies between two of them."""

    recorded: Traces
    centres: np.ndarray
    widths: np.ndarray
    """Both in recorded scans."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.centres), *self.recorded.shape[1:])

    def __getitem__(self, scans: slice, /) -> np.ndarray:
        centres, widths = self.centres[scans], self.widths[scans]
        result = np.empty((len(centres), *self.shape[1:]), np.float32)
        chunks = centres // _CHUNK
        for chunk in np.unique(chunks):
            rows = chunks == chunk
            low, high = (
                (centres[rows] + side * widths[rows] + 0.5).clip(0, self.recorded.shape[0])[:, None]
                for side in (-0.5, 0.5)
            )
            first, stop = int(low.min()), int(np.ceil(high.max()))
            edges = np.arange(first, stop)
            shares = (np.minimum(high, edges + 1) - np.maximum(low, edges)).clip(0) / (high - low)
            result[rows] = np.tensordot(shares.astype(np.float32), self.recorded[first:stop], 1)
        return result


def space_by_marks(line: Line, mark_spacing: float = 0) -> Line:
    """`line` in even steps from its first mark to its last, if its marks are what spaces it.

    Marks also flag things seen on the way, so positions outrank them unless their spacing is given.
    """
    if line.step:
        return line
    if mark_spacing and len(line.marks) < 2:
        return line.noting(f"{line.name} has fewer than two marks, so mark_spacing is not used.")
    spacing = mark_spacing or line.mark_spacing
    positioned = len(line.fixes or ()) > 1 or len(line.coordinates or ()) >= len(line.marks)
    if not spacing or len(line.marks) < 2 or positioned and not mark_spacing:
        return line
    marks = np.array(line.marks)
    notes = [
        f"{line.name} is spaced by its {len(marks)} marks, taken to be {spacing:g} m apart"
        + ("." if mark_spacing else " as its header says; mark_spacing changes that.")
    ]
    gaps = np.diff(marks)
    ratios = gaps[1:-1] / np.array([gaps[:-2], gaps[2:]])
    if (odd := np.flatnonzero((ratios > 1.7).all(axis=0) | (ratios < 0.6).all(axis=0))).size:
        notes.append(
            f"The pace of {line.name} changes abruptly after mark {odd[0] + 2}. If a mark was "
            "missed or added there, all that follows is misplaced."
        )
    return space_evenly(line.noting(*notes), marks, spacing * np.arange(len(marks)), "marks")


def space_evenly(line: Line, scans: np.ndarray, metres: np.ndarray, source: str) -> Line:
    """Resample the stretch of `line` that passed `metres` at `scans`. Neither may fall."""
    metres = metres - metres[0]
    if not metres[-1] > _FINEST:
        raise RadarError(f"{line.name} does not move, by its {source}: give scan_spacing")
    paces = np.diff(metres) / np.diff(scans)
    order = np.argsort(paces)
    # The pace at which half the ground was covered, which no standstill lowers.
    half = np.searchsorted(np.cumsum(np.diff(metres)[order]), metres[-1] / 2)
    pace = max(paces[order[half]], _FINEST)
    along = np.linspace(0, metres[-1], min(max(round(metres[-1] / pace), 1), 4 * line.scans) + 1)
    step = float(along[1])
    centres, low, high = (np.interp(along + side * step, metres, scans) for side in (0, -0.5, 0.5))
    centres = centres.clip(0, line.scans - 1)
    if outside := line.scans - 1 - int(scans[-1] - scans[0]):
        line = line.noting(
            f"{outside:,} of the {line.scans:,} scans of {line.name} lie before or after its "
            f"{source}, and are left out."
        )
    return replace(
        line,
        traces=_Resampled(line.traces, centres, (high - low).clip(1, _MAX_AVERAGED)),
        step=step,
        scan_rate=None,
        marks=(),
        fixes=line.fixes and _renumbered(line.fixes, centres),
        coordinates=line.coordinates and _interpolated(line.coordinates, centres),
    )


def _renumbered(fixes: Fixes, centres: np.ndarray) -> Fixes:
    kept = (centres[0] <= fixes.scan) & (fixes.scan <= centres[-1])
    columns = {field.name: getattr(fixes, field.name)[kept] for field in fields(fixes)}
    scan = np.interp(columns["scan"], centres, np.arange(len(centres)))
    return Fixes(**columns | {"scan": np.rint(scan).astype(np.int64)})


def _interpolated(table: Coordinates, centres: np.ndarray) -> Coordinates:
    """The table's path at the new scans. Beyond them, the pace at their ends is taken to hold."""
    new = np.arange(len(centres))
    before, after = (table.scan - centres[0]).clip(max=0), (table.scan - centres[-1]).clip(0)
    rows = np.interp(table.scan, centres, new)
    rows += before / (centres[1] - centres[0]) + after / (centres[-1] - centres[-2])
    new = np.unique(np.rint(rows).clip(0, new[-1])).astype(np.int64)
    return Coordinates(
        new, *(np.interp(new, rows, v) for v in (table.east, table.north, table.height))
    )
