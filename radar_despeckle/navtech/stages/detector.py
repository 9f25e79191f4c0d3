from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.motion import Twist, locate
from radar_despeckle.navtech.measures import median, pitch_of, ranges_of
from radar_despeckle.navtech.pieces import in_sectors
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import DetectorSettings, MountSettings, SensorSettings
from radar_despeckle.navtech.stages.stage import Stage
from radar_despeckle.navtech.stages.surfaces import NEAR, beam_wide, bridged, thinned
from radar_despeckle.navtech.stages.thresholds import (
    BACKGROUND_REACH,
    background,
    crests,
    k_strongest,
    noise_peak,
    surroundings,
)
from radar_despeckle.navtech.stages.vehicle import on_vehicle

# In counts, by method and by whether the scan is despeckled. More noise raises them.
LEAST_THRESHOLDS = {
    ("cfar", False): 28.0,
    ("cfar", True): 16.0,
    ("k_strongest", False): 40.0,
    ("k_strongest", True): 30.0,
}
# The most `noise_peak` that those thresholds suit, by whether the scan is despeckled.
_USUAL_NOISE = {False: 22.0, True: 7.0}
_NOISE_MARGIN = 2.0  # counts of threshold for each count of noise beyond that
_CAP = 20  # counts above its surroundings beyond which a training cell is another reflector


class Peaks(NamedTuple):
    """The cells that hold a reflector, nearest first."""

    scan: Scan  # on the working grid, with white at 1
    bins: np.ndarray
    spokes: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return self.scan.counts[self.bins, self.spokes] * 255

    def where(self, chosen: np.ndarray) -> "Peaks":
        return Peaks(self.scan, self.bins[chosen], self.spokes[chosen])

    def located(self, twist: Twist, aside: float = 0.0) -> np.ndarray:
        """x + iy at the scan's stamp, of the cells' middles or of places `aside` spokes on."""
        scan, bearings = self.scan, self.scan.bearings + aside * pitch_of(self.scan)
        x, y = locate(scan, np.array([[0.0], [1.0]]), bearings, twist.checked())
        start, metre_on = x + 1j * y
        return start[self.spokes] + ranges_of(scan)[self.bins] * (metre_on - start)[self.spokes]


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
        return self.points(self.peaks(scan), Twist(*twist))

    @staticmethod
    def points(peaks: Peaks, twist: Twist) -> np.ndarray:
        places = peaks.located(twist)
        x, y = places.real, places.imag
        return np.column_stack([x, y, np.zeros_like(x), peaks.counts]).astype(np.float32)

    def peaks(self, scan: Scan) -> Peaks:
        if not self.sensor.is_polar:
            raise RadarError("sensor image has no polar geometry to place detections in")
        scan.require_geometry()
        scan = scan.filled().coarsened(scan.oversampling)
        found = self._detect(scan)
        return Peaks(scan, *np.divmod(np.flatnonzero(found), found.shape[1]))

    def _detect(self, scan: Scan) -> np.ndarray:
        settings, ranges = self.settings.detector, ranges_of(scan)
        measured = scan.valid if scan.missing is None else scan.valid & ~scan.missing
        farthest = settings.max_detection_range or np.inf
        in_range = (ranges >= settings.min_detection_range) & (ranges <= farthest)
        wanted = in_range[:, None] & measured
        own = on_vehicle(scan, settings.corners, self.settings.mount)
        wanted[: len(own)] &= ~own
        noise = 255 * noise_peak(scan.counts)
        least = LEAST_THRESHOLDS[settings.method, settings.despeckled]
        threshold = settings.threshold or least + self._margin(noise)
        if settings.method == "cfar":
            return self._cfar(scan, wanted, threshold, noise)
        cells = scan.counts[::4][np.broadcast_to(measured, wanted.shape)[::4]]
        floor = median(255 * (cells if cells.size else scan.counts)) + threshold

        def strongest(spokes: slice) -> list[np.ndarray]:
            counts = np.where(wanted[:, spokes], scan.counts[:, spokes] * 255, -np.inf)
            return [k_strongest(counts, floor, settings.k)]

        return in_sectors(strongest, wanted.shape, 1)[0]

    def _cfar(self, scan: Scan, wanted: np.ndarray, threshold: float, noise: float) -> np.ndarray:
        """Counts are logarithmic, so the threshold is added to the background."""
        settings = self.settings.detector
        guard = round(settings.guard_range / scan.bin_size)
        training = max(round(settings.training_range / scan.bin_size), 1)
        rounded = cv2.convertScaleAbs(scan.counts, alpha=255)
        level = surroundings(rounded, guard + training)

        def above_background(spokes: slice) -> tuple[np.ndarray, np.ndarray]:
            counts = scan.counts[:, spokes] * 255
            cap = level[:, spokes].astype(np.float32) + (_CAP + self._margin(noise))
            missing = None if scan.missing is None else scan.missing[:, spokes]
            heights = counts - background(counts, cap, guard, training, missing)
            return wanted[:, spokes] & crests(counts) & (heights > threshold), heights >= noise / 2

        found, raised = in_sectors(above_background, wanted.shape, BACKGROUND_REACH)
        if not settings.despeckled:
            found = beam_wide(found, raised)
        ranges = ranges_of(scan)
        near = max(int(np.searchsorted(ranges, NEAR)), 1)
        rise = cv2.blur(scan.counts[:near] * 255 - level[:near], (1, 3))
        glow = wanted[:near] & (rise > median(rise[::4, ::4]) + max(threshold / 4, noise / 2))
        found[:near] = bridged(found[:near], glow, ranges[:near], 2 * np.pi * pitch_of(scan))
        return thinned(found, rounded, near, scan.bin_size)

    def _margin(self, noise: float) -> float:
        """Counts to allow for a scan that is noisier than usual."""
        return _NOISE_MARGIN * max(noise - _USUAL_NOISE[self.settings.detector.despeckled], 0)
