"""What the scans so far say about each cell."""

from dataclasses import dataclass

import cv2
import numpy as np

from radar_despeckle.navtech.fusion.levels import Levels
from radar_despeckle.navtech.fusion.warp import Warp

_MOST_SCANS = 16


@dataclass
class Memory:
    """Float32 images on one scan's working grid."""

    raw: np.ndarray  # the mean since the cell last changed; NaN if it was not measured
    clean: np.ndarray  # the same of the despeckled scans
    scans: np.ndarray  # how many went into those means
    recent: np.ndarray  # the last few despeckled scans, with nothing taken out

    @classmethod
    def of(cls, raw: np.ndarray, clean: np.ndarray) -> "Memory":
        return cls(raw.copy(), clean, np.ones_like(clean), clean)

    @property
    def images(self) -> tuple[np.ndarray, ...]:
        return self.raw, self.clean, self.scans, self.recent

    def move(self, warp: Warp, raw: np.ndarray, clean: np.ndarray) -> None:
        """Onto the cells of a new scan, which stands in for the past where there is none."""
        # Linear interpolation, scan after scan, would blur the detail that the raw mean is for.
        self.raw = warp(self.raw, cv2.INTER_CUBIC)
        self.clean = warp(self.clean)
        self.scans = warp(self.scans)
        self.recent = warp(self.recent)
        unseen = np.isnan(self.raw + self.scans)
        stand_ins = raw, clean, np.zeros(1, np.float32), clean
        for image, stand_in in zip(self.images, stand_ins, strict=True):
            np.copyto(image, stand_in, where=unseen)

    def updated(
        self, raw: np.ndarray, clean: np.ndarray, recent: np.ndarray, levels: Levels
    ) -> "Memory":
        """With one more scan. A cell that has changed by more than noise forgets its past."""
        raw_step, clean_step = raw - self.raw, clean - self.clean
        change = np.maximum(1.2 * abs(cv2.GaussianBlur(raw_step, (7, 7), 1.2)), abs(clean_step))
        unchanged = levels.ramp(cv2.GaussianBlur(change, (5, 5), 0.8), 2.2, 0.9)
        scans = self.scans.clip(0, _MOST_SCANS - 1) * unchanged**2 + 1
        return Memory(
            self.raw + raw_step / scans,
            self.clean + clean_step / scans,
            scans,
            cv2.addWeighted(self.recent, 0.5, recent, 0.5, 0),
        )

    def picture(self, levels: Levels) -> np.ndarray:
        """The despeckled mean, plus the detail that the raw mean has above its own noise."""
        share = 1 / self.scans
        detail = cv2.GaussianBlur(self.raw - self.clean, (3, 3), 0.55)
        bias = cv2.blur(detail, (5, 9))
        detail -= bias
        power = cv2.blur(detail * detail, (5, 7)) + 1e-9
        wiener = 1 - share * (0.55 * levels.noise**2) / power
        gain = np.maximum(wiener, levels.ramp(self.clean - levels.floor, 0, 3.3))
        past = 1 - share
        return self.clean + past * (bias + past * gain * detail)
