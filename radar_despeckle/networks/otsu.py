"""SP-Net's structural prior: the pixels that Otsu's threshold calls foreground."""

import math

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from radar_despeckle.networks.pooling import pooled

LEVELS = 256


def otsu_threshold(images: Tensor) -> Tensor:
    """The (N, 1, 1, 1) thresholds of a batch. Never waits for the device, so it can be graphed."""
    levels = (images.float().flatten(1) * (LEVELS - 1)).round_().clamp_(0, LEVELS - 1)
    levels = levels.nan_to_num_(0).long()  # on CUDA, an index out of bounds ends all further work
    parts = levels.unflatten(1, (math.gcd(levels.shape[1], 8), -1))  # for threads to share
    counts = parts.new_zeros(*parts.shape[:2], LEVELS)
    counts.scatter_add_(2, parts, parts.new_ones(1).expand_as(parts))
    share = counts.sum(1) / levels.shape[1]
    below = share.cumsum(1)
    moment = (share * torch.arange(LEVELS, device=images.device)).cumsum(1)
    between_classes = (moment[:, -1:] * below - moment) ** 2 / (below * (1 - below)).clamp_min(1e-6)
    return pooled((between_classes.argmax(1) + 0.5) / (LEVELS - 1)).view(-1, 1, 1, 1)


def foreground(images: Tensor) -> Tensor:
    """The images with everything below their threshold set to zero."""
    return images.clone().ge_(otsu_threshold(images)).mul_(images)  # no slow mask of booleans


def foreground_regions(images: Tensor) -> Tensor:
    """1 where the 5 x 5 mean passes its own threshold, else 0: a mask that speckle hardly frays."""
    smooth = avg_pool2d(images, 5, 1, 2, count_include_pad=False)
    return (smooth >= otsu_threshold(smooth)).to(images.dtype)
