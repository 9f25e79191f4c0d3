"""One turn of the radar, in the same form whatever layout it came in."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.pixels import to_pixels

_FILL_WINDOW = (15, 15)  # its cells are counted in a byte


class Storage(NamedTuple):
    """How a source holds a scan."""

    image: np.ndarray  # as it came
    azimuth_rows: bool
    metadata_columns: int  # before the cells
    decibels: bool

    def cells(self) -> np.ndarray:
        """A view of the stored values, as range x azimuth."""
        cells = self.image[:, self.metadata_columns :]
        return cells.T if self.azimuth_rows else cells

    def counts(self) -> np.ndarray:
        """`cells`, with floats as float32 and decibels as amplitudes."""
        cells = self.image[:, self.metadata_columns :]
        with np.errstate(over="ignore", invalid="ignore"):
            if self.decibels:  # no-data marks such as -9999 would become a valid 0
                cells = np.where(cells > -500, 10 ** (cells / np.float32(20)), np.nan)
            if cells.dtype.kind == "f":
                cells = cells.astype(np.float32, copy=False)
        return cv2.transpose(cells) if self.azimuth_rows else np.ascontiguousarray(cells)

    def image_of(self, counts: np.ndarray) -> np.ndarray:
        """Range x azimuth `counts`, held the same way."""
        cells = cv2.transpose(counts) if self.azimuth_rows else counts
        if self.metadata_columns:
            cells = np.hstack([self.image[:, : self.metadata_columns], cells])
        return cells.astype(self.image.dtype, copy=False)


@dataclass(frozen=True)
class Scan:
    counts: np.ndarray  # range bins x spokes, in the source's pixel type, all finite
    stamp: int | None  # nanoseconds since 1970
    polar: bool  # False for sensor image, whose values are amplitudes and not logarithmic
    full_scale: float
    scale_error: str  # why `full_scale` is unknown, if it is
    bin_size: float  # metres
    first_range: float  # metres to the centre of bin 0
    bearings: np.ndarray  # turns from forward in the sense of rotation, ascending
    evenly_spaced: bool  # spoke j of n is at (j + 0.5) / n
    clockwise: bool
    geometry_error: str  # why the cells cannot be placed, if they cannot
    valid: np.ndarray  # False for a dropped spoke
    missing: np.ndarray | None  # cells with no measurement (NaN, or a blank ring); 0 in `counts`
    period: float  # seconds a turn
    start: float  # seconds from the stamp to the first spoke
    storage: Storage

    def require_scale(self) -> None:
        if self.scale_error:
            raise RadarError(self.scale_error)

    def require_geometry(self) -> None:
        if self.geometry_error:
            raise RadarError(self.geometry_error)

    @property
    def ceiling(self) -> float:
        """In full scales. The networks pool over the whole image, so one hot cell would sway it."""
        return 1.0 if self.polar else 4.0

    @property
    def max_range(self) -> float:
        return self.first_range + (len(self.counts) - 0.5) * self.bin_size

    @property
    def can_exceed_ceiling(self) -> bool:
        """Whether the pixel type has room for values above `ceiling`."""
        dtype = self.counts.dtype
        return dtype.kind == "f" or np.iinfo(dtype).max > self.ceiling * self.full_scale

    @property
    def oversampling(self) -> int:
        """How many bins make one of the working grid's, which is 0.17 to 0.25 m."""
        if not self.polar:
            return 1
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
        missing = self.missing
        return replace(
            self,
            counts=_means(_grouped(self.counts, factor)),
            bin_size=self.bin_size * factor,
            first_range=self.first_range + self.bin_size * (factor - 1) / 2,
            missing=None if missing is None else np.asarray(_grouped(missing, factor).all(1)),
        )

    def filled(self) -> "Scan":
        """The scan in float32 with white at 1, and nothing dark where data is merely absent.

        A dropped spoke repeats the one before it, and a missing cell takes the level around it.
        """
        self.require_scale()
        with np.errstate(over="ignore"):
            values = np.divide(self.counts, self.full_scale, dtype=np.float32)
        if self.can_exceed_ceiling:
            values.clip(-self.ceiling, self.ceiling, out=values)
        if self.missing is not None and (known := ~self.missing & self.valid).any():
            _fill(values, known, self.missing, logarithmic=self.polar)
        if self.valid.any() and not self.valid.all():
            kept, dropped = np.flatnonzero(self.valid), np.flatnonzero(~self.valid)
            values[:, dropped] = values[:, kept[np.searchsorted(kept, dropped) - 1]]
        return replace(self, counts=values, full_scale=1.0)

    def counts_of(self, values: np.ndarray) -> np.ndarray:
        """Fractions of full scale, in the type of `counts`."""
        counts = to_pixels(values, self.counts.dtype, self.full_scale)
        if self.polar and counts.dtype == np.uint16:  # which may hold fewer bits
            np.minimum(counts, min(int(self.full_scale), 65535), out=counts)
        return counts

    def with_counts(self, counts: np.ndarray) -> "Scan":
        """The scan with filtered `counts`, but for its dropped spokes, missing and hot cells."""
        counts[:, ~self.valid] = self.counts[:, ~self.valid]
        if self.missing is not None:
            counts[self.missing] = 0
        if self.can_exceed_ceiling:
            hot = abs(self.counts) > self.ceiling * self.full_scale
            counts[hot] = self.counts[hot]
        return replace(self, counts=counts)

    def with_image(self, image: np.ndarray) -> "Scan":
        """The scan with the counts of another `image` of it, such as the despeckled one."""
        counts = self.storage._replace(image=image).counts()
        if self.missing is not None:
            counts = np.where(self.missing, counts.dtype.type(0), counts)
        return replace(self, counts=counts)

    def image(self) -> np.ndarray:
        """The scan in its source's layout and pixel type. Missing cells are as they came."""
        cells = self.counts
        if self.storage.decibels:  # no cell falls by over 40 dB, so none is minus infinity
            cells = 20 * np.log10(np.maximum(cells, self.storage.counts() / 100))
        if self.missing is not None:
            cells = np.where(self.missing, self.storage.cells(), cells)
        return self.storage.image_of(cells)

    def faults(self) -> list[str]:
        """What is wrong with this scan, in words for a diagnostic."""
        holed = self.missing is not None and self.storage.cells()[self.missing].any()
        faults = ["NaN or infinite cells"] if holed else []
        if self.uniform:
            faults.append(
                "saturated scan" if self.counts[0, 0] >= self.full_scale else "blank scan"
            )
        elif not self.valid.all():
            faults.append("dropped spokes")
        return faults


def _fill(values: np.ndarray, known: np.ndarray, missing: np.ndarray, logarithmic: bool) -> None:
    """Give `missing` cells the level around them, and the `known` cells' noise: the networks
    judge the noise over the whole image, and a smooth patch would make them filter less."""
    # In place where it can be: the largest scans take 128 MiB an array.
    usual = np.median(values[known], overwrite_input=True)
    count = cv2.boxFilter(known.view(np.uint8), -1, _FILL_WINDOW, normalize=False)
    level = values * known
    cv2.boxFilter(level, -1, _FILL_WINDOW, level, normalize=False)
    np.divide(level, count, out=level, where=count > 0)
    level[count == 0] = usual
    level, around = level[missing], level[known]
    noise = values[known]
    noise -= around
    if not logarithmic:
        noise /= around.clip(1e-6, out=around)
    del around
    without_targets = np.percentile(noise, (1, 99))
    noise = np.resize(noise[: len(level)], len(level)).clip(*without_targets.astype(np.float32))
    values[missing] = level + (noise if logarithmic else np.maximum(level, 1e-6) * noise)


def _grouped(cells: np.ndarray, factor: int) -> np.ndarray:
    """Groups x `factor` range bins x spokes. The last bin is repeated to fill its group."""
    if short := -len(cells) % factor:
        cells = np.concatenate([cells, cells[-1:].repeat(short, 0)])
    return cells.reshape(-1, factor, cells.shape[1])


def _means(groups: np.ndarray) -> np.ndarray:
    """The mean over axis 1, in the same type. Twice as quick as OpenCV's INTER_AREA."""
    count = groups.shape[1]
    if groups.dtype == np.uint8 and count <= 257:  # the sums fit 16 bits
        return cv2.convertScaleAbs(groups.sum(1, np.uint16), alpha=1 / count)
    means = np.einsum("g,rgc->rc", np.full(count, 1 / count, np.float32), groups)
    return means if groups.dtype.kind == "f" else np.rint(means).astype(groups.dtype)
