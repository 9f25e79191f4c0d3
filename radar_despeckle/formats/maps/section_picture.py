"""A section as a PNG to look at, with axes in metres and every depth amplified alike."""

import math
from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.gpr.imaging.imager import Ground

MOST_CHANNELS = 4
_DPI, _FEWEST_PIXELS, _MOST_COLUMNS = 150, 1400, 2500


@matplotlib.style.context("default")
def write_section_picture(
    path: Path, channels: dict[int, np.ndarray], along: np.ndarray, ground: Ground, title: str
) -> list[int]:
    """Each channel is depth x column. Returns those that are shown, spread across the array.

    An envelope is drawn in colour, and amplitudes with their sign in grey.
    """
    numbers = list(channels)
    picks = np.linspace(0, len(numbers) - 1, min(len(numbers), MOST_CHANNELS)).round()
    shown = [numbers[int(pick)] for pick in picks]
    images = np.array([_narrowed(channels[number]) for number in shown])
    images /= _full_scale(images, ground)[:, None]
    signed = images.min() < 0

    # At two pixels a column, resampling does not dim a thin echo.
    width = max(2 * images.shape[2], _FEWEST_PIXELS) / _DPI + 2
    figure = Figure((width, 3 + 2 * len(shown)), _DPI, layout="constrained")
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    half = (along[1] - along[0]) / 2 if len(along) > 1 else 0.5
    for axes, number, image in zip(panels, shown, images, strict=True):
        drawn = axes.imshow(
            image,
            cmap="gray" if signed else "viridis",
            vmin=-1 if signed else 0,
            vmax=1,
            aspect="auto",
            interpolation="bilinear",
            extent=(along[0] - half, along[-1] + half, ground.max_depth, 0),
        )
        axes.set_ylabel("Depth (m)")
        if len(numbers) > 1:
            axes.set_title(f"Channel {number}", loc="left", size="medium")
    panels[-1].set_xlabel("Along the line (m)")
    label = f"{'Amplitude' if signed else 'Envelope'}, scaled for each depth"
    figure.colorbar(drawn, ax=list(panels), label=label, fraction=0.3 / width, pad=0.15 / width)
    title = title.encode(errors="replace").decode()  # a file's name need not be valid UTF-8
    depths = f"Depths at a permittivity of {ground.permittivity:g} ({ground.permittivity_origin})"
    figure.suptitle(f"{title}\n{depths}", size="medium", parse_math=False)
    with atomic_output(path) as draft:
        figure.savefig(draft, format="png", metadata={"Title": title})
    return shown


def _narrowed(image: np.ndarray) -> np.ndarray:
    """Where a picture cannot hold every column, the strongest of each few."""
    if image.shape[1] <= _MOST_COLUMNS:
        return image
    firsts = np.arange(_MOST_COLUMNS) * image.shape[1] // _MOST_COLUMNS
    high, low = (extreme.reduceat(image, firsts, axis=1) for extreme in (np.maximum, np.minimum))
    return np.where(high >= -low, high, low)


def _full_scale(images: np.ndarray, ground: Ground) -> np.ndarray:
    """For each depth. It changes only over a wavelength or so, and keeps noise dark."""
    usual, bright = np.quantile(np.abs(images), [0.5, 0.995], axis=(0, 2))
    rows = math.ceil(ground.wavelength / ground.thickness)
    level = ndimage.maximum_filter1d(np.maximum(bright, 4 * usual), rows // 2 | 1)
    level = np.log(np.maximum(level, max(1e-4 * level.max(), 1e-30)))
    return np.exp(ndimage.gaussian_filter1d(level, rows / 2, mode="nearest"))
