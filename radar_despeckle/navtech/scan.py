"""One turn of the radar, in the same form whatever layout it came in."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np


class Storage(NamedTuple):
    """How a source holds a scan."""

    image: np.ndarray  # as it came
    azimuth_rows: bool
    metadata_columns: int  # before the cells

    def image_of(self, counts: np.ndarray) -> np.ndarray:
        """Range x azimuth `counts`, held the same way."""
        cells = cv2.transpose(counts) if self.azimuth_rows else counts
        if self.metadata_columns:
            cells = np.hstack([self.image[:, : self.metadata_columns], cells])
        return cells.astype(self.image.dtype, copy=False)


@dataclass(frozen=True)
class Scan:
    counts: np.ndarray  # range bins x spokes, in the source's pixel type, all finite
    full_scale: float
    bin_size: float  # metres
    first_range: float  # metres to the centre of bin 0
    bearings: np.ndarray  # turns from forward in the sense of rotation, ascending
    evenly_spaced: bool  # spoke j of n is at (j + 0.5) / n
    clockwise: bool
    valid: np.ndarray  # False for a dropped spoke
    missing: np.ndarray | None  # the cells that were NaN or infinite, and now are 0
    period: float  # seconds a turn
    start: float  # seconds from the stamp to the first spoke
    storage: Storage

    @property
    def max_range(self) -> float:
        return self.first_range + (len(self.counts) - 0.5) * self.bin_size

    @property
    def oversampling(self) -> int:
        """How many bins make one of the working grid's, which is 0.17 to 0.25 m."""
        return max(1, min(int(0.25 / self.bin_size), max(4, math.ceil(0.17 / self.bin_size))))

    @property
    def uniform(self) -> bool:
        """Whether every cell has the same value, as in a blank or saturated scan."""
        first = self.counts[0, 0]
        return bool((self.counts[0] == first).all() and (self.counts == first).all())

    def time_at(self, bearings: np.ndarray) -> np.ndarray:
        """Seconds from the stamp until the beam passed each bearing."""
        turned = bearings - float(self.bearings[0] - 0.5 / len(self.bearings))
        return self.start + (turned - np.floor(turned)) * self.period

    def coarsened(self, factor: int) -> "Scan":
        """The scan with each `factor` range bins averaged into one."""
        if factor == 1:
            return self
        counts = self.counts
        if short := -len(counts) % factor:
            counts = cv2.copyMakeBorder(counts, 0, short, 0, 0, cv2.BORDER_REPLICATE)
        return replace(
            self,
            counts=_means(counts.reshape(-1, factor, counts.shape[1])),
            bin_size=self.bin_size * factor,
            first_range=self.first_range + self.bin_size * (factor - 1) / 2,
            missing=None,
        )

    def filled(self) -> "Scan":
        """The scan in float32 with white at 1, and nothing dark where data is merely absent.

        A dropped spoke repeats the one before it, and a missing cell takes the scan's median.
        """
        values = np.divide(self.counts, self.full_scale, dtype=np.float32)
        if self.missing is not None and not self.missing.all():
            values[self.missing] = np.median(values[~self.missing])
        if self.valid.any() and not self.valid.all():
            kept, dropped = np.flatnonzero(self.valid), np.flatnonzero(~self.valid)
            values[:, dropped] = values[:, kept[np.searchsorted(kept, dropped) - 1]]
        return replace(self, counts=values, full_scale=1.0, missing=None)

    def faults(self) -> list[str]:
        """What is wrong with this scan, in words for a diagnostic."""
        faults = [] if self.missing is None else ["NaN or infinite cells"]
        if self.uniform:
            faults.append(
                "saturated scan" if self.counts[0, 0] >= self.full_scale else "blank scan"
            )
        elif not self.valid.all():
            faults.append("dropped spokes")
        return faults


def _means(groups: np.ndarray) -> np.ndarray:
    """The mean over axis 1, in the same type. Twice as quick as OpenCV's INTER_AREA."""
    count = groups.shape[1]
    if groups.dtype == np.uint8 and count <= 257:  # the sums fit 16 bits
        return cv2.convertScaleAbs(groups.sum(1, np.uint16), alpha=1 / count)
    means = np.einsum("g,rgc->rc", np.full(count, 1 / count, np.float32), groups)
    return means if groups.dtype.kind == "f" else np.rint(means).astype(groups.dtype)
