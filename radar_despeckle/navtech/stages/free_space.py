from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.layouts import NOMINAL_AZIMUTHS
from radar_despeckle.navtech.stages.detector import Detector
from radar_despeckle.navtech.stages.stage import Stage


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

    def process(self, scan: Scan, twist: Sequence[float] = Twist()) -> Ranges:
        x, y, _, counts = Detector(**self.settings.only(*self.GROUPS)).process(scan, twist).T
        step, distances = 2 * np.pi / NOMINAL_AZIMUTHS, np.hypot(x, y)
        beams = ((np.arctan2(y, x) + np.pi) / step).astype(int) % NOMINAL_AZIMUTHS
        ranges = np.full(NOMINAL_AZIMUTHS, np.inf, np.float32)
        intensities = np.zeros_like(ranges)
        order = np.argsort(-distances)
        ranges[beams[order]], intensities[beams[order]] = distances[order], counts[order]
        return Ranges(ranges, intensities, step / 2 - np.pi, step, 0.0, scan.max_range, scan.period)
