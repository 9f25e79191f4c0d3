"""Whether a line's positions make physical sense, against its wheel, its header and themselves."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.positioning.jumps import MAX_SPEED
from radar_despeckle.gpr.positioning.route import NO_ROUTE, Route
from radar_despeckle.gpr.positioning.wheel import (
    ENOUGH_STEPS,
    against_wheel,
    fix_slack,
    local_median,
)

_LONGEST, _SHORTEST = 2.0, 1 / 3  # times the wheel's distance; feet for metres is beyond either
_AIR_RANGE = 0.15  # metres for each nanosecond of a record
_WIDE_STEP = 10.0  # metres between scans that any radar may have
_STANDING = 0.05  # metres
_STRETCH_ROWS = 10  # in agreement with each other, which no slip of the hand makes
_FARTHEST_LEAP = 100.0  # metres that a radar may be carried within a line
_SLIP = 0.03  # of the distance between two rows, which may be far apart and over rough ground
_NAMED = 5


def named(names: Sequence[object]) -> str:
    """The first few, for a sentence."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(str, names[:_NAMED])) + more


def wheel_ratio(route: Route, step: float) -> float:
    """Metres of the route for each metre of the wheel, along its usual step."""
    return _pace(route, 1) / step


def nonsense(line: Line, route: Route, step: float | None) -> str:
    """Why the route as a whole cannot be this line's; empty if it can."""
    if len(route.scan) < 2:
        return ""
    if route.scan[0] >= line.scans - 1 > 0:
        return f"its positions begin at scan {route.scan[0] + 1:,.0f}, and it has {line.scans:,}"
    if np.abs(route.position - route.position[0]).max() < _STANDING:
        return f"its positions all lie within {_STANDING} m; check that metres are not degrees"
    # Noise lengthens short steps, and bends shorten long ones.
    most = _pace(route, 1)
    least = min(most, _pace(route, max(len(route.scan) // 8, 1)))
    length = f"its positions make it {most * (line.scans - 1):,.1f} m long"
    if step and (least > _LONGEST * step or most < _SHORTEST * step):
        return (
            f"{length}, and its wheel {step * (line.scans - 1):,.1f} m; "
            "check their units and digits, or give scan_spacing"
        )
    if least > max(_AIR_RANGE * line.samples * line.sample_interval, _WIDE_STEP):
        return f"{length}, with scans farther apart than the radar sees; check their units"
    if not step and least * (line.scan_rate or 0) > MAX_SPEED:
        return f"{length}, which takes over {MAX_SPEED:g} m/s; check their units"
    return ""


def checked_table(
    name: str, route: Route, step: float | None, max_jump: float
) -> tuple[Route, list[str]]:
    """Surveyed coordinates without the rows that cannot be right, and what to say of those."""
    moving = np.diff(route.position, prepend=np.nan) != 0
    if moving.sum() < 3:
        return route, []
    rows = route.only(moving)
    slack = fix_slack(max_jump, step or 0.0, np.inf)
    kept, joined = _reachable(rows, step, slack)
    if step:
        kept[kept] = ~against_wheel(rows.position[kept], rows.scan[kept] * step, slack, _SLIP)
    if kept.sum() < max(len(kept) / 2, 2):
        return NO_ROUTE, [
            f"{name} is left out: most of its coordinates contradict "
            f"{'its wheel' if step else 'each other'}; check their units and digits."
        ]

    def scans(which: np.ndarray) -> str:
        return named((rows.scan[which] + 1).astype(int).tolist())

    notes = []
    if not kept.all():
        notes.append(
            f"{name}: the coordinates of scan {scans(~kept)} contradict "
            f"{'the wheel and ' if step else ''}the rows around them, and are left out."
        )
    if not joined.all():
        notes.append(
            f"{name}: the coordinates leap at scan {scans(~joined)}; the line is cut there."
        )
    # A repeated position is a standstill, unless a wheel turned: then it awaits the next fix.
    row = np.cumsum(moving) - 1
    route = route._replace(joined=joined[row] | ~moving)
    return route.only(kept[row] & (moving | (not step))), notes


def _pace(route: Route, rows: int) -> float:
    """The median metres a scan, between positions so many rows apart that differ."""
    scan, position, *_ = route.only(np.diff(route.position, prepend=np.nan) != 0)
    if len(scan) < 2:
        return 0.0
    rows = min(rows, len(scan) - 1)
    return float(
        np.median(np.abs(position[rows:] - position[:-rows]) / (scan[rows:] - scan[:-rows]))
    )


def _reachable(rows: Route, step: float | None, slack: float) -> tuple[np.ndarray, np.ndarray]:
    """Which rows lie on one path that could be travelled, and which follow on from the last."""
    scan, position = rows.scan, rows.position
    moved, counted = np.abs(np.diff(position)), np.diff(scan)
    pace, noise = local_median(moved / counted), np.zeros(len(moved))
    if len(moved) >= ENOUGH_STEPS:
        noise = 5 * local_median(np.abs(moved - pace * counted))
    elif step:
        pace[:] = step
    fastest = 1.5 * np.maximum(pace, step) if step else 4 * pace

    def reaches(one: int, other: int) -> bool:
        first, last = sorted((one, other))
        limit = min(fastest[first], fastest[last - 1]) * (scan[last] - scan[first])
        return bool(abs(position[last] - position[first]) <= limit + noise[first] + slack)

    cuts = np.flatnonzero(moved > fastest * counted + noise + slack) + 1
    stretches = [range(*ends) for ends in pairwise([0, *cuts.tolist(), len(scan)])]
    longest = max(range(len(stretches)), key=lambda index: len(stretches[index]))
    kept, joined = np.zeros(len(scan), bool), np.ones(len(scan), bool)
    kept[stretches[longest]] = True
    # Outwards from the longest stretch, each way.
    for outwards in (stretches[longest:], [rows[::-1] for rows in stretches[longest::-1]]):
        edge = outwards[0][-1]
        for stretch in outwards[1:]:
            if not reaches(edge, stretch[0]):
                leap = abs(position[stretch[0]] - position[edge])
                if len(stretch) < _STRETCH_ROWS or leap > _FARTHEST_LEAP:
                    continue
                joined[max(edge, stretch[0])] = False
            kept[stretch], edge = True, stretch[-1]
    return kept, joined
