"""Where the lines of a recorded survey lie, as fixes on the clock of their scan numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.positioning.gnss import AccuracyGate, Projection, accuracy_of, parse_crs
from radar_despeckle.gpr.positioning.plausibility import checked_table, named, nonsense, wheel_ratio
from radar_despeckle.gpr.positioning.route import NO_ROUTE, Route
from radar_despeckle.gpr.positioning.wheel import AGAINST_WHEEL, against_wheel, eased, fix_slack
from radar_despeckle.gpr.settings import MosaicSettings, SurveySettings, TrackSettings

_DENSEST = 0.25  # metres; closer GNSS fixes only cost time
_PAUSE = 0.5  # metres moved during one scan that mean the radar was paused


@dataclass
class Placement:
    routes: list[Route]
    """One for each line; empty for a line that nothing places."""
    source: str
    crs: str
    by_gnss: bool = False
    accuracy: float | None = None
    rejected: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    """What was repaired or refused, by the name of its line."""
    refused: set[int] = field(default_factory=set)
    """The lines, by index, whose positions were left out as a whole. Each has a note."""


def place(lines: Sequence[Line], settings: SurveySettings) -> Placement:
    """A line whose positions make no physical sense gets no route, and a note."""
    placement = _from_best_source(lines, settings)
    disagreeing = []
    for index, line in enumerate(lines):
        route, step = placement.routes[index], _wheel_step(line, settings.mosaic)
        if reason := nonsense(line, route, step):
            placement.routes[index] = NO_ROUTE
            placement.refused.add(index)
            placement.notes.append(f"{line.name} is left out: {reason}.")
        elif step and len(route.scan) > 1 and abs(wheel_ratio(route, step) - 1) > 0.1:
            disagreeing.append(line.name)
    if disagreeing:
        placement.notes.append(
            f"Positions and wheel differ by over 10% on {named(disagreeing)}; "
            "the positions were followed."
        )
    return placement


def _wheel_step(line: Line, settings: MosaicSettings) -> float | None:
    return settings.imaging.scan_spacing or line.step


def _from_best_source(lines: Sequence[Line], settings: SurveySettings) -> Placement:
    crs = settings.mosaic.track.crs
    tables = sum(line.coordinates is not None and len(line.coordinates) > 1 for line in lines)
    any_gnss = any(line.fixes is not None and len(line.fixes) > 1 for line in lines)
    if settings.positions == "gnss" and not any_gnss:
        raise RadarError("no line has GNSS fixes; positions = local does without them")
    if settings.positions == "gnss" or (
        settings.positions == "auto" and any_gnss and tables < len(lines)
    ):
        return _by_gnss(lines, settings.mosaic)
    if crs:
        parse_crs(crs)
    notes, refused = [], set()
    if tables:
        routes, source = [], "local coordinates"
        for index, line in enumerate(lines):
            route, said = _table_route(line, settings.mosaic)
            routes.append(route)
            notes += said
            if route is NO_ROUTE and line.coordinates is not None:
                refused.add(index)
    elif crs:
        raise RadarError(f"the lines have no positions, so they cannot be put in {crs}")
    else:
        routes, source = (
            _side_by_side(lines, settings.mosaic),
            "their steps alone, from east 0, north 0",
        )
    if settings.zigzag == "yes" or settings.zigzag == "auto" and _zigzags(lines, routes):
        for odd in range(1, len(lines), 2):
            scan, position, joined, *_ = routes[odd]
            scan = lines[odd].scans - 1 - scan
            routes[odd] = Route(scan[::-1], position[::-1], np.roll(joined[::-1], 1))
        source += ", every second line reversed"
        if settings.zigzag == "auto":
            source += " as their GNSS shows"
    return Placement(routes, source, crs, notes=notes, refused=refused)


def _table_route(line: Line, settings: MosaicSettings) -> tuple[Route, list[str]]:
    if (table := line.coordinates) is None:
        return NO_ROUTE, []
    scan, first = np.unique(table.scan, return_index=True)
    route = Route.through(scan, (table.east + 1j * table.north)[first])
    return checked_table(line.name, route, _wheel_step(line, settings), settings.track.max_jump)


def _side_by_side(lines: Sequence[Line], settings: MosaicSettings) -> list[Route]:
    if len(lines) > 1 and not settings.line_spacing:
        raise RadarError(
            "the lines have no GNSS fixes or coordinates; give line_spacing to lay them out"
        )
    routes = []
    for index, line in enumerate(lines):
        if not (step := _wheel_step(line, settings)):
            problem = f"{line.name} has no positions and no wheel step; give scan_spacing."
            raise RadarError(" ".join([problem, *line.notes]))
        ends = np.array([0, line.scans - 1])
        routes.append(Route.through(ends, ends * step + 1j * index * settings.line_spacing))
    return routes


def _zigzags(lines: Sequence[Line], routes: list[Route]) -> bool:
    """Whether the GNSS, however poor, has each line run against its neighbour's coordinates."""
    turns = np.zeros(len(lines), complex)
    for index, (line, route) in enumerate(zip(lines, routes, strict=True)):
        if line.fixes is not None and len(line.fixes) >= 6 and len(route.scan):
            degrees = np.column_stack([line.fixes.longitude, line.fixes.latitude])
            early, late = (np.median(half, axis=0) for half in np.array_split(degrees, 2))
            travel = complex(*(late - early) * (np.cos(np.radians(early[1])), 1))
            turns[index] = travel * np.conj(route.position[-1] - route.position[0])
    agreement = (turns[1:] * turns[:-1].conj()).real
    return bool((agreement < 0).sum() > 4 * (agreement > 0).sum())


def _by_gnss(lines: Sequence[Line], mosaic: MosaicSettings) -> Placement:
    settings = mosaic.track
    logs = [line.fixes for line in lines if line.fixes is not None]
    latitude = np.median(np.concatenate([fixes.latitude for fixes in logs]))
    longitudes = np.sort(np.concatenate([fixes.longitude for fixes in logs]))
    projection = Projection(settings.crs, float(latitude), longitudes[len(longitudes) // 2])
    gate = AccuracyGate(settings.max_position_error)
    for fixes in logs:
        gate.observe(accuracy_of(fixes))

    placement = Placement([], "GNSS", projection.crs, by_gnss=True, accuracy=gate.usual)
    leaps = 0
    for line in lines:
        placement.rejected.update(line.rejected)
        route = NO_ROUTE
        if (log := line.fixes) is not None and len(log):
            position = projection(log.latitude, log.longitude)
            good = gate.passes(accuracy_of(log)) & np.isfinite(position)
            placement.rejected["inaccurate"] += int((~good).sum())
            if good.sum() > 1:
                route = _gnss_route(line, log.scan[good], position[good], log.time[good], settings)
                stated = np.nan_to_num(accuracy_of(log)[good], nan=np.inf)
                route = route._replace(accuracy=float(np.median(stated)))
            if step := _wheel_step(line, mosaic):
                slack = fix_slack(settings.max_jump, step, route.accuracy)
                off = against_wheel(route.position, route.scan * step, slack)
                placement.rejected[AGAINST_WHEEL] += int(off.sum())
                route, count = eased(route.only(~off), step, settings.max_jump)
                leaps += count
        placement.routes.append(route)
    if leaps:
        placement.notes.append(
            f"Leaps of the fixes past the wheel, within their accuracy, were evened out: {leaps:,}."
        )
    return placement


def _gnss_route(
    line: Line, scan: np.ndarray, position: np.ndarray, time: np.ndarray, settings: TrackSettings
) -> Route:
    """One fix for each scan number, or two where the vehicle moved with the radar paused."""
    numbers, first, counts = np.unique(scan, return_index=True, return_counts=True)
    if len(numbers) < 2:
        return NO_ROUTE
    last = first + counts - 1
    first[0] = last[0]  # the fixes before it were logged while waiting to start
    steps = np.abs(position[first[1:]] - position[last[:-1]])
    per_scan = np.median(np.abs(np.diff(position[first])) / np.diff(numbers))
    moved = np.abs(position[last] - position[first])
    hops = np.abs(np.diff(position, append=position[-1])) * (np.diff(scan, append=-1) == 0)
    # A move made in one hop is a jump at a standstill.
    paused = (moved > max(_PAUSE, 3 * per_scan)) & (np.maximum.reduceat(hops, first) < moved / 2)
    paused[-1] = False
    stride = max(int(_DENSEST / max(np.quantile(steps, 0.9), 1e-3)), 1)
    kept = (np.arange(len(numbers)) % stride == 0) | paused
    kept[-1] = True
    index = np.sort(np.concatenate([first[kept], last[paused]]))
    resumed = np.isin(index, last[paused])
    clock = scan[index] + 0.5 * resumed

    seconds, timed = time[index], bool(np.isfinite(time[index]).all() and np.ptp(time[index]) > 0)
    if not timed and line.scan_rate:
        seconds, timed = clock / line.scan_rate, True
    if settings.gnss_latency:
        if not timed:
            raise RadarError(f"gnss_latency needs the fixes' times, and {line.name} has none")
        clock = _earlier(clock, seconds, settings.gnss_latency)
    rising = np.diff(np.maximum.accumulate(clock), prepend=-np.inf) > 0
    # Times in whole seconds repeat, and then only their mean tells the rate.
    period = (np.median(np.diff(seconds)) or np.diff(seconds).mean()) if timed else 1.0
    return Route(clock[rising], position[index][rising], ~resumed[rising], abs(float(period)))


def _earlier(scan: np.ndarray, time: np.ndarray, latency: float) -> np.ndarray:
    """The scan number `latency` seconds before each fix was logged."""
    times, group = np.unique(time, return_inverse=True)
    scans = np.bincount(group, scan) / np.bincount(group)
    rates = np.diff(scans) / np.diff(times)
    times = np.concatenate([[times[0] - 10], times, [times[-1] + 10]])
    extended = np.concatenate([[scans[0] - 10 * rates[0]], scans, [scans[-1] + 10 * rates[-1]]])
    return scan + np.interp(time - latency, times, extended) - scans[group]
