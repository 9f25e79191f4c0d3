"""The six kinds of noise that GPR slices are filtered for, to add to any grey image."""

import math
from typing import Literal, get_args

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.pixels import as_grey, to_pixels, type_scale

Noise = Literal["gaussian", "impulse", "rayleigh", "gamma", "exponential", "uniform"]
NOISES: tuple[Noise, ...] = get_args(Noise)


def standard_noise(kind: Noise, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Noise of mean 0 and variance 1. Impulses strike one value in five, half of them upwards."""
    if kind == "gaussian":
        return rng.standard_normal(shape, np.float32)
    if kind == "impulse":
        draw = rng.random(shape, np.float32)
        return ((draw > 0.9).astype(np.float32) - (draw < 0.1)) * math.sqrt(5)
    if kind == "rayleigh":
        length = np.sqrt(2 * rng.standard_exponential(shape, np.float32))
        return (length - math.sqrt(math.pi / 2)) / math.sqrt(2 - math.pi / 2)
    if kind == "gamma":
        return (rng.standard_gamma(2, shape, np.float32) - 2) / math.sqrt(2)
    if kind == "exponential":
        return rng.standard_exponential(shape, np.float32) - 1
    if kind == "uniform":
        return (rng.random(shape, np.float32) - 0.5) * math.sqrt(12)
    raise RadarError(f"there is no noise '{kind}'; choose from {', '.join(NOISES)}")


def add_noise(
    image: np.ndarray,
    kind: Noise,
    rng: np.random.Generator,
    mean: float = 0.01,
    variance: float = 0.08,
    density: float = 0.2,
) -> np.ndarray:
    """A noisy copy of a grey image, clipped to black and white. NaN stays NaN.

    `mean` and `variance` are in units of white, before clipping. Impulse noise ignores them, and
    turns `density` of the pixels black or white.
    """
    image = as_grey(image)
    white = type_scale(image.dtype)
    values = image.astype(np.float32) / np.float32(white)
    if kind == "impulse":
        draw = rng.random(image.shape, np.float32)
        values = np.where((draw < density) & ~np.isnan(values), draw < density / 2, values)
    else:
        values += mean + math.sqrt(variance) * standard_noise(kind, image.shape, rng)
    return to_pixels(values.clip(0, 1), image.dtype, white)
