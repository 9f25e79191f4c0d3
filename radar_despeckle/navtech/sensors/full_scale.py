"""The value of white, measured from the cells where neither the user nor the pixel type says it.

Percentiles of the cells that hold data decide, so hot pixels and blank spokes have no say.
"""

import math

import cv2
import numpy as np

from radar_despeckle.errors import RadarError

# A fraction of 1, or the counts of 8, 12 or 16 bits.
_SCALES = (1.0, 255.0, 4095.0, 65535.0)
# In counts out of 255. Real scans have a 90th percentile of 28 to 60, and a 99th of 60 to 100.
_LOWEST_UPPER, _LOWEST_TOP, _HIGHEST_TOP = 20, 12, 200
# The general models do best with this headroom above the bright areas, and no higher a mean.
_HEADROOM, _HIGHEST_MEAN = 1.3, 0.4
_SAMPLE_CELLS = 20_000


class ScanScale:
    """The full scale of one stream of polar scans.

    Counts are logarithmic, so a radar's noise floor and echoes always lie at about the same share
    of full scale. A scan that shows no such levels takes the scale of those before it.
    """

    def __init__(self) -> None:
        self._held: dict[np.dtype, float] = {}

    def of(self, counts: np.ndarray) -> float:
        """Raises if the scale is ambiguous."""
        if counts.dtype == np.uint8:
            return 255.0
        scales = _SCALES if counts.dtype.kind == "f" else _SCALES[1:]
        held, cells = self._held.get(counts.dtype), _sample(counts)
        low, median, upper, top = _percentiles(cells, 0, 50, 90, 99)
        if median < 0:
            raise RadarError(
                "the scan is mostly negative, as in decibels: convert it to the radar's counts"
            )
        scale = next((scale for scale in scales if top <= scale), scales[-1])
        if low == top:  # blank or saturated
            return held or scale
        count = scale / 255
        if upper >= _LOWEST_UPPER * count and top <= _HIGHEST_TOP * count:
            self._held[counts.dtype] = scale
            return scale
        if held and median <= held <= 128 * top:  # neither white nor black on that scale
            return held
        if scale == scales[0] and (scale > 1 or top >= _LOWEST_TOP * count):
            return scale  # a larger one would leave the scan black
        raise RadarError(
            f"cannot tell the scale of a scan whose cells have a median of {median:.4g} and reach "
            f"{top:.4g}: set full_scale to the value of white, such as 1023 for 10 bits"
        )


def image_scale(amplitudes: np.ndarray) -> float:
    """Speckle multiplies, so an image has no scale: this one makes it as bright as those that the
    networks were trained on."""
    cells = _sample(amplitudes)
    low, top, highest = _percentiles(cells, 2, 99.5, 100)
    if low < -0.05 * top:
        raise RadarError(
            f"{np.mean(cells < 0):.0%} of the image is negative, and amplitudes are not: for "
            "decibels set decibels, and make no-data NaN or declare it in the GeoTIFF"
        )
    if top == highest:  # clipped at white, which the networks know
        return abs(top) or 1.0
    size = tuple(-(-side // 4) for side in amplitudes.shape[::-1])
    means = cv2.resize(amplitudes.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    levels = _sample(means)
    (bright,) = _percentiles(levels, 99)
    mean = float(np.minimum(levels, bright).mean(dtype=float)) if levels.size else 0.0
    return abs(max(_HEADROOM * bright, mean / _HIGHEST_MEAN)) or 1.0


def _sample(cells: np.ndarray) -> np.ndarray:
    """Evenly spread cells, without the zeros that stand for no data."""
    step = max(math.isqrt(cells.size // _SAMPLE_CELLS), 1)
    spread = cells[::step, ::step]
    held = spread[spread != 0]
    return held if held.size else cells[cells != 0]


def _percentiles(cells: np.ndarray, *percents: float) -> list[float]:
    ordered = np.sort(cells) if cells.size else np.zeros(1)
    return [float(ordered[round(percent / 100 * (len(ordered) - 1))]) for percent in percents]
