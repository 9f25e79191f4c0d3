"""Recorded lines to a mosaic."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.layout import Layout
from radar_despeckle.gpr.antenna_choice import choose_antenna
from radar_despeckle.gpr.cracks.ridges import MAX_COLUMN_STEP
from radar_despeckle.gpr.imaging.antennas import GprSystem, geometry_of, scans_of
from radar_despeckle.gpr.imaging.assumptions import describe_imaging
from radar_despeckle.gpr.imaging.imager import Focus
from radar_despeckle.gpr.imaging.permittivity import ground_of_lines
from radar_despeckle.gpr.lane import Lane
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.mapping.gridding import spacing_of
from radar_despeckle.gpr.mapping.report import Report
from radar_despeckle.gpr.positioning.jumps import JumpFilter
from radar_despeckle.gpr.positioning.neighbours import line_spacings
from radar_despeckle.gpr.positioning.placement import Placement, place
from radar_despeckle.gpr.positioning.plausibility import named
from radar_despeckle.gpr.positioning.route import Route
from radar_despeckle.gpr.settings import SurveySettings
from radar_despeckle.gpr.spacing import space_by_marks
from radar_despeckle.gpr.swath import Swath
from radar_despeckle.pipelines.mosaic import Mosaic

_CHUNK = 256


def build_mosaic(
    lines: Sequence[Line], mosaic: Mosaic, settings: SurveySettings, progress: bool = False
) -> Report:
    """Place and focus every line into a new mosaic, ready to `render` or to `write_mosaic`."""
    if mosaic.begun:  # its depths and grid may not suit these lines
        raise RadarError(f"{mosaic.folder} already holds a mosaic; choose another folder")
    imaging, track = settings.mosaic.imaging, settings.mosaic.track
    lines = choose_antenna(lines, settings.lines.antenna)
    if not imaging.scan_spacing:
        lines = [space_by_marks(line, settings.lines.mark_spacing) for line in lines]
    systems = [GprSystem.of(line, imaging) for line in lines]
    placement = place(lines, settings)
    report = Report(placement.source, placement.by_gnss, placement.accuracy, placement.rejected)
    report.notes += [*dict.fromkeys(n for line in lines for n in line.notes), *placement.notes]
    if not any(len(route.scan) for route in placement.routes) and placement.notes:
        raise _refusal(report, placement)
    start = next((route.position[0] for route in placement.routes if len(route.scan)), 0j)
    ground = ground_of_lines(lines, imaging, settings.mosaic.slices)
    spacings = line_spacings(placement.routes, ground.wavelength)
    too_sparse: dict[str, None] = {}

    focus = None
    with _progress(progress, sum(line.scans for line in lines), "scan") as bar:
        for index, (line, system) in enumerate(zip(lines, systems, strict=True)):
            route, spacing = placement.routes[index], spacings[index]
            if focus is None or focus.system != system:
                time_zeros: set[float] = focus.time_zeros if focus else set()
                focus = Focus(system, ground, imaging, scans_of(line, system, 0, _CHUNK))
                focus.time_zeros |= time_zeros
            if not mosaic.begun:
                layout = Layout.plan(placement.crs, focus, start, settings.values())
                mosaic.begin(replace(layout, geometry=geometry_of(line)))
            jumps = JumpFilter(track.max_jump, track.max_missed_fixes, route.period, system.step)
            lane = Lane(focus, settings.mosaic, jumps if placement.by_gnss else None, spacing)
            for swaths, scans in _drive(lane, line, system, route):
                mosaic.add(swaths)
                bar.update(scans)
                if any(spacing_of(swath) > MAX_COLUMN_STEP for swath in swaths):
                    too_sparse[line.name] = None
            report.imaging = describe_imaging(focus, systems)
            report.count(lane.tally)
            report.rejected_fixes["jumps"] += jumps.jumps
            if not (lane.tally.placed or index in placement.refused):
                report.notes.append(f"{line.name} has no usable positions.")
    if next(mosaic.store.every(), None) is None:
        raise _refusal(report, placement)
    report.notes += _unsearched(mosaic, list(too_sparse))
    return report


def write_mosaic(mosaic: Mosaic, report: Report, progress: bool = False) -> list[str]:
    """Write the tiles, their index, the cracks and the report, and return its sentences."""
    with _progress(progress, len(mosaic.store.stale_tiles()), "tile") as bar:
        for count in mosaic.write_tiles():
            bar.update(count)
    return mosaic.write_overview(report)


@contextmanager
def temporary_mosaic(lines: Sequence[Line], **settings: Any) -> Iterator[Mosaic]:
    """A mosaic to `render` slices from, which leaves no file behind."""
    with tempfile.TemporaryDirectory() as folder, Mosaic(Path(folder), create=True) as mosaic:
        build_mosaic(lines, mosaic, SurveySettings.of(**settings))
        yield mosaic


def _progress(shown: bool, total: int, unit: str) -> tqdm:
    return tqdm(total=total, unit=unit, disable=None if shown else True, leave=False)


def _drive(
    lane: Lane, line: Line, system: GprSystem, route: Route
) -> Iterator[tuple[list[Swath], int]]:
    """Replay a line with its fixes kept just ahead, so that neither piles up."""
    fixes = iter(route.fixes())
    for start in range(0, line.scans, _CHUNK):
        traces = scans_of(line, system, start, _CHUNK)
        lane.add_scans(start + np.arange(len(traces), dtype=float), traces)
        while lane.track.settled < start + len(traces):
            if (fix := next(fixes, None)) is None:
                lane.end_fixes()
                break
            lane.add_fix(fix)
        yield lane.advance(), len(traces)
    yield lane.finish(), 0


def _refusal(report: Report, placement: Placement) -> RadarError:
    causes = placement.notes or [*report.sentences()[:3], *report.notes]
    return RadarError(f"nothing could be mapped. {' '.join(causes[:5])}")


def _unsearched(mosaic: Mosaic, too_sparse: list[str]) -> list[str]:
    """Names the lines that the search for cracks passes over, if it takes place at all."""
    finder = mosaic.inspection.finder
    if not too_sparse or not finder or finder.obstacle(mosaic.store.every(at_most=32)):
        return []
    return [
        f"Cracks were not looked for along {named(too_sparse)}: it takes channels or lines "
        f"at most {MAX_COLUMN_STEP} m apart."
    ]
