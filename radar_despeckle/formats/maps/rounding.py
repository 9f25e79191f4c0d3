"""Rounds float32 values so that Deflate packs them into a byte each, and they stay float32."""

import numba
import numpy as np

TOLERANCE = 0.005
"""No value moves by more than this share of itself."""

_BELOW, _ABOVE = np.float32(1 - 0.998 * TOLERANCE), np.float32(1 + 0.998 * TOLERANCE)


def rounded(values: np.ndarray) -> np.ndarray:
    """A copy in which the lower 16 bits of each value are 0. Zero, infinity and NaN stay."""
    copy = np.array(values, np.float32, order="C")
    _round_rows(copy.reshape(-1, copy.shape[-1]))
    return copy


@numba.njit(cache=True, nogil=True)
def _round_rows(rows: np.ndarray) -> None:
    """One to three 16-bit codes lie within the tolerance of a value.

    TIFF's predictor stores the step from the code before. Taking an even step wherever there is a
    choice leaves fewer steps in use, which saves half a bit a value.
    """
    ends = np.empty((2, rows.shape[1]), np.float32)
    end_bits, bits = ends.view(np.int32), rows.view(np.int32)
    for y in range(len(rows)):
        for x in range(rows.shape[1]):
            ends[0, x], ends[1, x] = rows[y, x] * _BELOW, rows[y, x] * _ABOVE
        code = 0
        for x in range(rows.shape[1]):
            low, high = (end_bits[0, x] + 0xFFFF) >> 16, end_bits[1, x] >> 16
            if np.isfinite(ends[1, x]) and low <= high:  # a subnormal value may have no code
                rising = min(low + ((low ^ code) & 1), high)
                falling = max(high - ((high ^ code) & 1), low)
                code = min(max(code, rising), falling)
                bits[y, x] = code << 16
