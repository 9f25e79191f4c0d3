"""A line in even steps, which a section needs, whatever triggered its scans."""

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.positioning.jumps import JumpFilter
from radar_despeckle.gpr.positioning.placement import place
from radar_despeckle.gpr.positioning.track import NOWHERE, Track
from radar_despeckle.gpr.settings import ImagingSettings, SurveySettings
from radar_despeckle.gpr.spacing import space_by_marks, space_evenly


def even_line(line: Line, settings: ImagingSettings, mark_spacing: float = 0) -> Line:
    """`line` itself if a wheel spaced it, else resampled by its marks, GNSS or coordinates."""
    if settings.scan_spacing:
        return line
    line = space_by_marks(line, mark_spacing)
    if line.step:
        return line
    if max(len(line.fixes or ()), len(line.coordinates or ())) < 2:
        raise _unspaced(line)
    survey = SurveySettings()
    placement, limits = place([line], survey), survey.mosaic.track
    (route,) = placement.routes
    track = Track(exact=not placement.by_gnss)
    jumps = JumpFilter(limits.max_jump, limits.max_missed_fixes, route.period, None)
    for fix in route.fixes():
        track.add(jumps.add(fix) if placement.by_gnss else [fix])
    track.add(jumps.finish())
    track.finish()
    poses = track.poses(np.arange(line.scans, dtype=float))
    scans = np.flatnonzero(poses["run"] != NOWHERE)
    if len(scans) < 2:
        raise _unspaced(line)
    poses = poses[scans]
    gaps = np.diff(poses["run"]) != 0  # the track counts no distance across them
    steps = np.where(gaps, np.abs(np.diff(poses["position"])), np.diff(poses["distance"]))
    source = "GNSS fixes" if placement.by_gnss else "coordinates"
    notes = [f"{line.name} has no wheel step, so its scans are spaced by its {source}."]
    if gaps.any():
        notes.append(
            f"Its track has {gaps.sum()} gap(s) or reversal(s), over {steps[gaps].sum():.1f} m, "
            "where a straight path and an even pace are assumed."
        )
    return space_evenly(line.noting(*notes), scans, np.append(0, steps.cumsum()), source)


def _unspaced(line: Line) -> RadarError:
    remedy = f"mark_spacing for its {len(line.marks)} marks, or " if len(line.marks) > 1 else ""
    cause = f"{line.name} has no wheel step and no usable positions to space its scans"
    return RadarError(" ".join([f"{cause}: give {remedy}scan_spacing.", *line.notes]))
