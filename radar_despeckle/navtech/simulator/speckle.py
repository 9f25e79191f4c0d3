"""Multiplicative speckle on amplitude images, as in SAR, sonar and ultrasound."""

import cv2
import numpy as np


def point_spread(sigma: float) -> np.ndarray:
    """The taps of a Gaussian amplitude response with unit energy."""
    taps = cv2.getGaussianKernel(2 * int(3 * sigma + 1) + 1, sigma, cv2.CV_32F)[:, 0]
    return taps / np.linalg.norm(taps)


def speckle(
    shape: tuple[int, ...],
    looks: float,
    rng: np.random.Generator,
    spread: tuple[float, float] | None = None,
) -> np.ndarray:
    """Factors whose square is Gamma(looks, 1 / looks).

    They are independent, unless `spread` gives the sigmas of a point-spread function down and
    across the image. Then `looks` is rounded to a whole number.
    """
    if spread is None:
        return np.sqrt(rng.standard_gamma(looks, shape, np.float32) / np.float32(looks))
    down, across = map(point_spread, spread)
    rows, columns = shape
    fields, top, left = 2 * round(looks), len(down) // 2, len(across) // 2
    white = rng.standard_normal((fields, rows + 2 * top, columns + 2 * left), np.float32)
    blurred = cv2.sepFilter2D(np.vstack(list(white)), -1, across, down).reshape(white.shape)
    return np.sqrt(np.square(blurred[:, top:-top, left:-left]).mean(0))


def in_eight_bits(image: np.ndarray) -> np.ndarray:
    """The values that an 8-bit file would keep."""
    return np.rint(image.clip(0, 1) * 255) / 255
