"""Keeps strong reflectors at their measured height, by construction rather than by training.

The best estimate of a bright cell is a little dimmer than its measurement, because some bright
cells are only speckle. For a detector downstream, a dimmed pole is the worse mistake.
"""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad

CELL = 4  # the surroundings are the 3 x 3 cells of this many pixels a side
HEIGHT, HEIGHT_RAMP = 21 / 255, 6 / 255  # above the surroundings
SUMMIT_RAMP = 5 / 255  # below the highest value within 4 pixels


def with_peaks_kept(images: Tensor, residual: Tensor) -> Tensor:
    """`images` + `residual`, but for the peaks of whatever stands far above its surroundings."""
    soft = pad(images, (5, 5, 5, 5), mode="replicate")
    for axis in (2, 3):
        before, centre, after = (soft.narrow(axis, k, soft.shape[axis] - 2) for k in range(3))
        soft = centre.lerp((before + after).mul_(0.5), 0.42)
    highest, soft = soft, soft[..., 4:-4, 4:-4]
    for axis in (2, 3):
        for shift in (1, 2, 4, 1):  # windows of 2, 4, 8 and 9
            length = highest.shape[axis] - shift
            highest = highest.narrow(axis, 0, length).maximum(highest.narrow(axis, shift, length))
    around = avg_pool2d(avg_pool2d(images, CELL), 3, 1, 1, count_include_pad=False)
    top = ((around + HEIGHT) / HEIGHT_RAMP + 1).repeat_interleave(CELL, 3)[..., None, :]
    # The share of the residual that applies: all of it for low cells, and away from peaks.
    low = top.sub(soft.unflatten(2, (-1, CELL)), alpha=1 / HEIGHT_RAMP).flatten(2, 3)
    return images.addcmul(
        residual, torch.maximum(low, (highest - soft).div_(SUMMIT_RAMP)).clamp_(0, 1)
    )
