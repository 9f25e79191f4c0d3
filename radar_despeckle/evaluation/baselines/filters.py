"""The filters that the networks are measured against. All take and return float32 images.

Those for speckle take `noise`, its standard deviation over the mean. Those for additive
noise take `sigma`, with white at 1, and reach speckle through `on_logarithm`.
"""

from collections.abc import Callable

import cv2
import numpy as np

Filter = Callable[[np.ndarray], np.ndarray]


def gaussian(image: np.ndarray, pixels: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), pixels)


def lee(image: np.ndarray, noise: float, window: int = 7, additive: bool = False) -> np.ndarray:
    """Lee (1980): the local mean, plus the share of the deviation from it that is not noise."""
    mean = cv2.blur(image, (window, window))
    variance = np.maximum(cv2.blur(image**2, (window, window)) - mean**2, 1e-12)
    noise_variance = np.float32(noise) ** 2 * (1 if additive else mean**2)
    return mean + np.maximum(1 - noise_variance / variance, 0) * (image - mean)


def srad(image: np.ndarray, noise: float, steps: int = 40, step: float = 0.2) -> np.ndarray:
    """Speckle reducing anisotropic diffusion (Yu and Acton, 2002)."""
    values = np.maximum(image, np.float32(1e-3))
    for done in range(steps):
        padded = np.pad(values, 1, "edge")
        sides = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
        up, down, left, right = (side - values for side in sides)
        slope = (up**2 + down**2 + left**2 + right**2) / values**2
        curve = (up + down + left + right) / values
        variation = (slope / 2 - curve**2 / 16) / (1 + curve / 4) ** 2
        speckle = float(max(noise, 1e-3) * np.exp(-done * step / 6)) ** 2
        flow = (speckle * (1 + speckle) / (speckle**2 + variation)).clip(0, 1)
        ahead = np.pad(flow, (0, 1), "edge")
        change = flow * (up + left) + ahead[1:, :-1] * down + ahead[:-1, 1:] * right
        values = values + step / 4 * change
    return values


def non_local_means(image: np.ndarray, sigma: float) -> np.ndarray:
    """OpenCV's, on the image's range spread over 8 bits."""
    low, span = float(image.min()), max(float(np.ptp(image)), 1e-6)
    pixels = np.rint((image - low) * (255 / span)).astype(np.uint8)
    smooth = cv2.fastNlMeansDenoising(pixels, None, sigma * 255 / span, 7, 21)
    return smooth * np.float32(span / 255) + low


def bm3d(image: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """BM3D for correlated noise (Makinen et al., 2020), told the spectrum of the sample `noise`."""
    import bm3d as library

    if not hasattr(np, "trapz"):  # the library still calls it by the name that numpy 2.4 dropped
        vars(np)["trapz"] = vars(np)["trapezoid"]
    reach = 6
    autocovariance = np.fft.irfft2(abs(np.fft.rfft2(noise - noise.mean())) ** 2, noise.shape)
    near = np.roll(autocovariance / noise.size, (reach, reach), (0, 1))
    near = near[: 2 * reach + 1, : 2 * reach + 1]
    spectrum = abs(np.fft.fft2(near, image.shape)) * image.size
    return library.bm3d(image, spectrum).astype(np.float32)


def logarithm(image: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(image, np.float32(1 / 255)))


def on_logarithm(denoise: Filter, bias: float) -> Filter:
    """`denoise` applied where speckle is additive. `bias` is the mean logarithm of the speckle."""
    return lambda image: np.exp(denoise(logarithm(image)) - np.float32(bias))
