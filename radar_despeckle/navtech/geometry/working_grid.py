"""Between a sensor's own range bins and the coarser ones that the networks were trained on."""

import cv2
import numpy as np

# A strong reflector stands this far above its 13 x 13 mean, as a 3 x 3 mean or as a single cell.
BROAD_PEAK, SHARP_PEAK, SOFTNESS = 18 / 255, 36 / 255, 2 / 255


def refine(values: np.ndarray, factor: int, bins: int) -> np.ndarray:
    """Working-grid values interpolated to `bins` range bins, `factor` for each of theirs."""
    if factor == 1:
        return values
    return cv2.resize(values, (values.shape[1], len(values) * factor))[:bins]


def refine_keeping_peaks(
    clean: np.ndarray, coarse: np.ndarray, measured: np.ndarray, factor: int
) -> np.ndarray:
    """`clean`, the despeckled `coarse`, at the resolution of `measured`.

    Averaging bins lowers a sharp peak, so strong reflectors keep their measured values.
    """
    if factor == 1:
        return clean
    wrapped = cv2.copyMakeBorder(coarse, 0, 0, 6, 6, cv2.BORDER_WRAP)
    level = np.maximum(cv2.blur(wrapped, (3, 3)) - BROAD_PEAK, wrapped - SHARP_PEAK)
    excess = (level - cv2.blur(wrapped, (13, 13)))[:, 6:-6]
    is_peak = 0.5 + 0.5 * np.tanh(excess / (2 * SOFTNESS))
    bins = len(measured)
    rest = refine(clean * (1 - is_peak), factor, bins)
    return cv2.accumulateProduct(refine(is_peak, factor, bins), measured, rest)
