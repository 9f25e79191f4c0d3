"""Vertical sections along the lanes of a sheet."""

from dataclasses import replace

import numpy as np

from radar_despeckle.formats.maps.page.content import LaneSection
from radar_despeckle.gpr.mapping.chainage import distances
from radar_despeckle.gpr.mapping.grey_levels import to_grey, white_levels
from radar_despeckle.gpr.swath import Swath, Window
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.report.sheets import Stretch
from radar_despeckle.pipelines.report.track import SPACING, SurveyTrack

# The scale falls no faster than this a slice, or a crack's faint tails would show it too tall.
_FADING = 0.75
_STUB = 0.2  # of the longest lane on a sheet: shorter ones yield to others


class SectionDrawer:
    """A section is the mean across its lane, with one scale for each depth on every sheet."""

    def __init__(self, mosaic: Mosaic, track: SurveyTrack, most: int) -> None:
        self._mosaic, self._track, self._most = mosaic, track, most
        sample = map(_mean_across, mosaic.store.every(at_most=32))
        own = white_levels(sample, mosaic.layout.ground.slices)
        apart = np.abs(np.arange(len(own)) - np.arange(len(own))[:, None])
        self._white = (own * _FADING**apart).max(axis=1)

    def __call__(self, stretch: Stretch, window: Window) -> tuple[list[LaneSection], int]:
        """The sections, spread evenly among the sheet's lanes, and how many lanes it has."""
        track = self._track
        lanes, sizes = np.unique(track.lane[stretch.holds(track.located)], return_counts=True)
        long = lanes if len(lanes) <= self._most else lanes[sizes >= _STUB * sizes.max()]
        picks = np.linspace(0, len(long) - 1, min(len(long), self._most)).round().astype(int)
        chosen: dict[int, list[Swath]] = {lane: [] for lane in long[picks].tolist()}
        for swath in self._mosaic.store.within(window.bounds):
            if (lane := track.lane_of(swath)) in chosen:
                chosen[lane].append(_mean_across(swath))
        sections = [
            section
            for lane, swaths in chosen.items()
            if swaths
            for section in self._passes(lane, swaths, stretch, window)
        ]
        return sections[: self._most], len(lanes)

    def _passes(
        self, lane: int, swaths: list[Swath], stretch: Stretch, window: Window
    ) -> list[LaneSection]:
        """A lane that leaves the sheet and comes back has a section for each pass."""
        position = np.concatenate([swath.position for swath in swaths])
        values = np.concatenate([swath.values[:, 0] for swath in swaths])
        located = self._track.route.locate(position)
        inside = np.flatnonzero(stretch.holds(located, SPACING / 10))
        steps = np.abs(np.diff(position[inside]))
        breaks = np.flatnonzero(steps > max(20 * np.median(np.append(steps, 0)), 1)) + 1
        sections = []
        for scans in np.split(inside, breaks):
            along, chainage = distances(position[scans]), located.chainage[scans]
            if len(scans) < 2 or along[-1] == 0:
                continue
            parallel = abs(chainage[-1] - chainage[0]) > 0.8 * along[-1]
            x = chainage if parallel else along
            columns = int(np.clip(np.ptp(x) / window.cell, 1, window.columns))
            sections.append(
                LaneSection(
                    lane + 1,
                    to_grey(_columns(x, values[scans], columns), self._white),
                    (float(x.min()), float(x.max())),
                    float(np.median(located.offset[scans])) if parallel else None,
                    (complex(position[scans[0]]), complex(position[scans[-1]])),
                )
            )
        return sections


def _mean_across(swath: Swath) -> Swath:
    columns = swath.values.shape[1]
    return replace(swath, values=np.full((1, columns), 1 / columns, np.float32) @ swath.values)


def _columns(x: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Slice x column, evenly spaced in `x`: the strongest scan in each, or else interpolated."""
    order = np.argsort(x)
    at, values = (x[order] - x.min()) / np.ptp(x) * count, values[order]
    image = np.array([np.interp(np.arange(count) + 0.5, at, depth) for depth in values.T])
    filled, firsts = np.unique(np.minimum(at.astype(int), count - 1), return_index=True)
    image[:, filled] = np.maximum.reduceat(values, firsts).T
    return image
