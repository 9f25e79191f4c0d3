from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist, locate
from radar_despeckle.navtech.measures import pitch_of
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.layouts import NOMINAL_AZIMUTHS
from radar_despeckle.navtech.stages.detector import Detector, Peaks
from radar_despeckle.navtech.stages.stage import Stage
from radar_despeckle.navtech.stages.surfaces import STEP


class Ranges(NamedTuple):
    """As in a LaserScan: anticlockwise from -pi, and all at the scan's stamp."""

    ranges: np.ndarray  # float32 metres; +inf for no return, NaN where nothing was measured
    intensities: np.ndarray  # float32 counts out of 255
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    scan_time: float


class FreeSpace(Stage):
    """The first obstacle on each bearing. It takes the detector's scans and settings."""

    GROUPS = Detector.GROUPS

    def __init__(self, sensor: str = "radiate", **settings: Any) -> None:
        super().__init__(sensor, **settings)
        self._detector = Detector(sensor, **settings)

    def __call__(
        self, image: np.ndarray, twist: Sequence[float] = Twist(), stamp: int | None = None
    ) -> Ranges:
        return self.process(self.sensor.unpack(image, stamp), twist)

    def process(self, scan: Scan, twist: Sequence[float] = Twist()) -> Ranges:
        return self.ranges(self._detector.peaks(scan), Twist(*twist))

    def ranges(self, peaks: Peaks, twist: Twist) -> Ranges:
        settings, seen = self.settings.detector, first_obstacles(peaks, twist)
        # Deskewing may carry a peak past a limit, where a LaserScan's readers would drop it.
        least = min(settings.min_detection_range, seen.range_max)
        most = min(settings.max_detection_range or np.inf, seen.range_max)
        ranges = np.where(np.isinf(seen.ranges), seen.ranges, seen.ranges.clip(least, most))
        return seen._replace(ranges=ranges, range_min=least, range_max=most)


def first_obstacles(peaks: Peaks, twist: Twist) -> Ranges:
    scan, twist = peaks.scan, twist.checked()
    beams = _beam_count(scan)
    step = 2 * np.pi / beams
    ranges = np.where(_measured(scan, twist, beams), np.inf, np.nan).astype(np.float32)
    intensities = np.zeros_like(ranges)

    middles = peaks.located(twist)
    first, last = (
        np.floor((edge + np.pi) / step).astype(int) for edge in _edges(peaks, middles, twist)
    )
    widths = last - first + 1
    owners = np.repeat(np.arange(len(widths)), widths)
    covered = (last[owners] + 1 + np.arange(len(owners)) - widths.cumsum()[owners]) % beams
    distances = abs(middles)[owners]
    nearest_first = np.argsort(distances)
    hit, index = np.unique(covered[nearest_first], return_index=True)
    ranges[hit] = distances[nearest_first[index]]
    intensities[hit] = peaks.counts[owners[nearest_first[index]]]
    return Ranges(ranges, intensities, step / 2 - np.pi, step, 0.0, scan.max_range, scan.period)


def _edges(peaks: Peaks, middles: np.ndarray, twist: Twist) -> tuple[np.ndarray, np.ndarray]:
    """The angles between which each peak blocks the view.

    Deskewing spreads the spokes in places. So that is its whole cell and, along a surface, half
    the way to the next spoke's peak.
    """
    nearest = np.full(len(peaks.scan.bearings), complex(np.inf))
    spokes, index = np.unique(peaks.spokes, return_index=True)
    nearest[spokes] = middles[index]
    sides = []
    for side in (-1, 1):
        beside = np.roll(nearest, side)[peaks.spokes]
        for place in (
            peaks.located(twist, side),
            np.where(abs(beside - middles) < STEP, beside, middles),
        ):
            sides.append(0.49 * np.angle(place * middles.conj()))
    return np.angle(middles) + np.min(sides, 0), np.angle(middles) + np.max(sides, 0)


def _beam_count(scan: Scan) -> int:
    """One for each spoke of a whole turn, and the same for every scan of a jittery encoder."""
    return len(scan.bearings) if scan.evenly_spaced else NOMINAL_AZIMUTHS


def _measured(scan: Scan, twist: Twist, beams: int) -> np.ndarray:
    """False for a beam along a dropped spoke, or in a sector that the radar did not sweep."""
    valid = scan.valid & (not scan.uniform)
    if scan.missing is not None:
        valid = valid & ~scan.missing.all(0)
    x, y = locate(scan, np.array(scan.max_range), scan.bearings, twist)
    spokes = np.arctan2(y, x) / (2 * np.pi) + 0.5
    order = np.argsort(spokes)
    turns = np.r_[spokes[order[-1]] - 1, spokes[order], spokes[order[0]] + 1]
    middles = (np.arange(beams) + 0.5) / beams
    nearest = np.interp(middles, turns, np.arange(len(turns))).round().astype(int)
    swept = abs(turns[nearest] - middles) < 1.5 * pitch_of(scan)
    return swept & valid[order[(nearest - 1) % len(order)]]
