"""The adaptive median filters: the classic one, and the one whose windows a policy chooses.

Both are local and ignore no-data, which is NaN, infinity and whatever lies beyond the image. So a
tile filtered with a margin of `reach` equals that part of the whole.
"""

from abc import ABC, abstractmethod
from pathlib import Path

import cv2
import numba
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.median_filter import pixel_states
from radar_despeckle.gpr.median_filter.policy import load_table
from radar_despeckle.gpr.median_filter.window_medians import RADIUS, WINDOWS, replace_by_medians

_STRIP_PIXELS = 2**17  # filtered at a time, to stay in the cache
_EXACT_IN_FLOAT32 = ("uint8", "int8", "uint16", "int16", "float16", "float32")


class AdaptiveMedian(ABC):
    reach: int
    """How far away a pixel can be and still change the result."""

    def __call__(self, image: np.ndarray, no_data: float | None = None) -> np.ndarray:
        """Filter rows x columns, or each of a stack of them, keeping the shape and type."""
        return self.counted(image, no_data)[0]

    def counted(self, image: np.ndarray, no_data: float | None = None) -> tuple[np.ndarray, int]:
        """The filtered image, and the number of windows whose median that took."""
        image = np.asarray(image)
        if image.ndim not in (2, 3) or image.size == 0 or image.dtype.kind not in "uif":
            raise RadarError(
                f"expected numbers as rows x columns or slices x rows x columns, "
                f"got {image.dtype} of shape {image.shape}"
            )
        real = np.float32 if image.dtype.name in _EXACT_IN_FLOAT32 else np.float64
        filtered, windows = np.empty(image.shape, image.dtype), 0
        height, width = image.shape[-2:]
        rows = max(_STRIP_PIXELS // width, 8 * self.reach)
        for index in np.ndindex(image.shape[:-2]):
            for top in range(0, height, rows):
                first = max(top - self.reach, 0)
                strip = image[index][first : top + rows + self.reach]
                values = strip.astype(real, order="C")
                padded = _padded(values, no_data, finite=image.dtype.kind != "f")
                own = slice(top - first, top - first + rows)
                windows += self._filter(padded, values, own)
                filtered[index][top : top + rows] = values[own]
        return filtered, windows

    @abstractmethod
    def _filter(self, padded: np.ndarray, output: np.ndarray, rows: slice) -> int:
        """Filter those rows of `output`, a copy of the image, and count the windows."""


class LearnedMedian(AdaptiveMedian):
    """Keeps each pixel or takes one median of 3, 5 or 7, as a trained policy says."""

    reach = pixel_states.REACH

    def __init__(self, policy: Path | str | np.ndarray = "") -> None:
        """`policy` is a file made by `train median`, or its table. The default is bundled."""
        self._table = policy if isinstance(policy, np.ndarray) else load_table(policy)

    def _filter(self, padded: np.ndarray, output: np.ndarray, rows: slice) -> int:
        windows = np.zeros(output.shape, np.uint8)
        _look_up(self._table, pixel_states.pixel_states(padded), padded, rows, windows)
        return replace_by_medians(padded, windows, output)


class ClassicMedian(AdaptiveMedian):
    """Grows the window until its median is not an extreme, then replaces the pixel if that is."""

    reach = RADIUS

    def _filter(self, padded: np.ndarray, output: np.ndarray, rows: slice) -> int:
        image, medians, windows = padded[RADIUS:-RADIUS, RADIUS:-RADIUS], output.copy(), 0
        missing, growing = np.isnan(image), np.zeros(output.shape, bool)
        growing[rows] = ~missing[rows]
        for side in WINDOWS:
            replace_by_medians(padded, growing * np.uint8(side), medians)
            windows += int(np.count_nonzero(growing))
            square = np.ones((side, side), np.uint8)
            low = cv2.erode(np.where(missing, np.inf, image), square)
            high = cv2.dilate(np.where(missing, -np.inf, image), square)
            settled = growing & (low < medians) & (medians < high)
            np.copyto(output, medians, where=settled & ((image == low) | (image == high)))
            growing &= ~settled
        np.copyto(output, medians, where=growing)
        return windows


@numba.njit(cache=True, nogil=True)
def _look_up(
    table: np.ndarray, states: np.ndarray, padded: np.ndarray, rows: slice, windows: np.ndarray
) -> None:
    for y in range(rows.start, min(rows.stop, len(states))):
        for x in range(states.shape[1]):
            measured = not np.isnan(padded[y + RADIUS, x + RADIUS])
            windows[y, x] = table[np.uint32(states[y, x])] * measured


def bordered(values: np.ndarray) -> np.ndarray:
    """A float image inside the NaN border that states and medians expect."""
    return cv2.copyMakeBorder(values, *[RADIUS] * 4, cv2.BORDER_CONSTANT, value=np.nan)


def _padded(values: np.ndarray, no_data: float | None, finite: bool) -> np.ndarray:
    padded = bordered(values)
    if not finite:
        padded[np.isinf(padded)] = np.nan
    if no_data is not None:
        padded[padded == no_data] = np.nan
    return padded
