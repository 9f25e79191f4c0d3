"""Where a mosaic's lanes run, without their images."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from radar_despeckle.gpr.mapping.chainage import Located, Route, distances, evenly
from radar_despeckle.gpr.swath import Swath

SPACING = 0.25
"""Metres between the points that are kept of a lane, and at most twice that."""
_AREA_COVER = 0.25  # of its bounding box, from which a survey is an area and not a road network
_Pose = tuple[complex, float]


@dataclass(frozen=True, eq=False)
class SurveyTrack:
    """A lane here is an unbroken run of scans. They count from 0, as they were recorded."""

    lanes: list[np.ndarray]
    """Each one's points, as east + 1j * north."""
    lane_starting_at: dict[_Pose, int]
    """For the first scan of each swath."""
    route: Route
    points: np.ndarray
    """Those of all the lanes."""
    lane: np.ndarray
    """For each point."""
    located: Located
    half_width: float
    """Of the widest lane."""
    area: float
    """Square metres, with overlaps counted twice."""
    finest_step: float
    """Metres between scans or between columns, whichever is less."""

    @classmethod
    def of(cls, swaths: Iterable[Swath]) -> "SurveyTrack":
        parts: list[list[np.ndarray]] = []
        lane_starting_at: dict[_Pose, int] = {}
        lane_ending_at: dict[_Pose, int] = {}  # a swath begins on the last scan of the one before
        half_width, area, steps = 0.0, 0.0, []
        for swath in swaths:
            number = lane_ending_at.pop(_pose(swath, 0), len(parts))
            if number == len(parts):
                parts.append([])
            parts[number].append(evenly(swath.position, SPACING))
            lane_starting_at[_pose(swath, 0)] = lane_ending_at[_pose(swath, -1)] = number
            length = distances(swath.position)[-1]
            half_width = max(half_width, swath.half_width)
            area += 2 * swath.half_width * length
            steps.append(min(length / (len(swath.position) - 1), swath.column_step))

        lanes = [evenly(np.concatenate(lane), SPACING) for lane in parts]
        points = np.concatenate(lanes)
        turned = points * np.exp(-1j * np.angle(lanes[0][-1] - lanes[0][0]))
        route = Route(lanes, area > _AREA_COVER * np.ptp(turned.real) * np.ptp(turned.imag))
        lane = np.repeat(np.arange(len(lanes)), list(map(len, lanes)))
        located, step = route.locate(points), float(np.median(steps))
        return cls(lanes, lane_starting_at, route, points, lane, located, half_width, area, step)

    def lane_of(self, swath: Swath) -> int:
        """Of lanes with the very same poses, the last."""
        return self.lane_starting_at[_pose(swath, 0)]


def _pose(swath: Swath, scan: int) -> _Pose:
    return swath.position[scan], swath.heading[scan]
