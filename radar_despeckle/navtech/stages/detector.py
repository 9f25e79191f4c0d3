from collections.abc import Sequence

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.motion import Twist, locate
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import DetectorSettings, MountSettings, SensorSettings
from radar_despeckle.navtech.stages.stage import Stage
from radar_despeckle.navtech.stages.thresholds import cfar, k_strongest

# In counts, by method and by whether the scan is despeckled.
DEFAULT_THRESHOLDS = {
    ("cfar", False): 28.0,
    ("cfar", True): 16.0,
    ("k_strongest", False): 40.0,
    ("k_strongest", True): 30.0,
}


class Detector(Stage):
    """The reflectors in a polar scan, as float32 rows of x (forward), y (left), z and intensity.

    z is 0, and intensity is in counts out of 255.
    """

    GROUPS = SensorSettings, MountSettings, DetectorSettings

    def __call__(
        self, image: np.ndarray, twist: Sequence[float] = Twist(), stamp: int | None = None
    ) -> np.ndarray:
        """`twist` is the radar's (forward, left, yaw rate); the scan is deskewed to its `stamp`."""
        return self.process(self.sensor.unpack(image, stamp), twist)

    def process(self, scan: Scan, twist: Sequence[float] = Twist()) -> np.ndarray:
        if not self.sensor.is_polar:
            raise RadarError("sensor image has no polar geometry to place detections in")
        scan.require_geometry()
        settings = self.settings.detector
        scan = scan.filled().coarsened(scan.oversampling)
        ranges = scan.first_range + np.arange(len(scan.counts)) * scan.bin_size
        wanted = (ranges >= settings.min_detection_range) & (
            ranges <= (settings.max_detection_range or np.inf)
        )
        counts = scan.counts * 255
        found = self._detect(scan, counts, wanted[:, None])
        bins, spokes = np.divmod(np.flatnonzero(found), found.shape[1])
        x, y = locate(scan, ranges[bins], scan.bearings[spokes], Twist(*twist).checked())
        return np.column_stack([x, y, np.zeros_like(x), counts[bins, spokes]]).astype(np.float32)

    def _detect(self, scan: Scan, counts: np.ndarray, in_range: np.ndarray) -> np.ndarray:
        settings, bin_size = self.settings.detector, scan.bin_size
        measured = scan.valid if scan.missing is None else scan.valid & ~scan.missing
        wanted = in_range & measured
        threshold = settings.threshold or DEFAULT_THRESHOLDS[settings.method, settings.despeckled]
        if settings.method == "cfar":
            guard = round(settings.guard_range / bin_size)
            training = max(round(settings.training_range / bin_size), 1)
            return wanted & cfar(counts, threshold, guard, training, scan.missing)
        cells = counts[::4][np.broadcast_to(measured, counts.shape)[::4]]
        floor = float(np.median(cells if cells.size else counts)) + threshold
        return k_strongest(np.where(wanted, counts, -np.inf), floor, settings.k)
