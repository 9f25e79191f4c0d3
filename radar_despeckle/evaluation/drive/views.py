"""A recording's scans, in the form that is scored, each with the radar's pose."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.navtech.measures import floor_of, ranges_of
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.navtech.odometry.odometry import Odometry
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.sensor import Sensor

LIT = 15  # counts above the floor
_REACH = 100.0  # metres
_NEAREST, _MARGIN = 5.2, 0.13  # metres, and the share of the reach: these ends are not scored


class View(NamedTuple):
    raw: Scan
    estimate: Estimate

    def metres_from(self, other: "View") -> float:
        ours, theirs = self.estimate.pose, other.estimate.pose
        return float(np.hypot(ours.x - theirs.x, ours.y - theirs.y))


def views_of(recording: Recording, sensor: Sensor, count: int) -> Iterator[View]:
    """The first `count` scans, less any that are damaged."""
    odometry = Odometry()
    for frame in islice(recording.frames(), count):
        scan = None
        with recording.skipping_failure(frame.name):
            scan = sensor.unpack(frame.read(), frame.stamp)
        if scan:
            yield View(scan, odometry.update(scan))


def with_later(views: Iterable[View], count: int) -> Iterator[tuple[View, list[View]]]:
    """Each view, and up to `count` that follow it."""
    waiting: deque[View] = deque()
    for view in views:
        waiting.append(view)
        if len(waiting) > count:
            yield waiting.popleft(), list(waiting)
    while waiting:
        yield waiting.popleft(), list(waiting)


def working(scan: Scan) -> Scan:
    """The nearest 100 m on the working grid, in float32 counts out of 255."""
    coarse = scan.filled().coarsened(scan.oversampling)
    near = coarse.counts[ranges_of(coarse) < _REACH]
    return replace(coarse, counts=255 * near, full_scale=255.0, missing=None)


def above_floor(counts: np.ndarray, scan: Scan) -> np.ndarray:
    """`counts`, less the noise floor of the `working` scan."""
    return counts - np.float32(floor_of(scan))


def scored_cells(scan: Scan) -> np.ndarray:
    ranges = ranges_of(scan)[:, None]
    return (ranges >= _NEAREST) & (ranges < (1 - _MARGIN) * scan.max_range) & scan.valid
