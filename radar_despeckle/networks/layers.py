"""What both networks are made of.

Where two linear steps follow each other, their weights are multiplied and the features are passed
over once. The stored weights are those of the separate steps.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, conv_transpose2d, pad

Forward = Callable[[Tensor], Tensor]


class Network(nn.Module):
    """Maps (N, 1, H, W) images, with white at 1, to despeckled ones.

    H and W are multiples of `stride`. `architecture` holds the constructor's arguments. The layers
    may be in half precision; the input, and the sum of input and residual, keep their own.
    """

    stride: int
    features_a_pixel: float  # in the widest feature map
    architecture: dict[str, Any]

    def reach(self, forward: Forward) -> int:
        """How far a pixel can affect others in the method `forward`, but for what is pooled."""
        raise NotImplementedError


def conv(inputs: int, outputs: int, size: int = 3, dilation: int = 1, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation)


def folding_head(inputs: int, outputs: int, fold: int) -> nn.Conv2d:
    """One feature vector for each `fold` x `fold` block of pixels."""
    return nn.Conv2d(inputs, outputs, 3 * fold, fold, fold)


class UnfoldingTail(nn.Sequential):
    """From features back to one value a pixel: a 3 x 3 convolution and a pixel shuffle.

    A few output channels leave most of a vector register idle, so it computes 2 x 2 feature
    positions at once.
    """

    def __init__(self, inputs: int, fold: int) -> None:
        super().__init__(conv(inputs, fold * fold))
        self.fold = fold

    def composed(self) -> tuple[Tensor, Tensor]:
        block = self.fold, self.fold
        weight = self.get_parameter("0.weight").unflatten(0, block)
        weight = torch.cat([pad(weight, (0, 1)), pad(weight, (1, 0))], 1)
        weight = torch.cat([pad(weight, (0, 0, 0, 1)), pad(weight, (0, 0, 1, 0))])
        bias = self.get_parameter("0.bias").view(block).repeat(2, 2)
        return weight.flatten(0, 1).contiguous(memory_format=torch.channels_last), bias.flatten()

    def forward(self, features: Tensor) -> Tensor:
        side = 2 * self.fold
        blocks = conv2d(features, *self.composed(), stride=2, padding=1)
        blocks = blocks.permute(0, 2, 3, 1).unflatten(3, (side, side)).transpose(2, 3)
        return blocks.flatten(3, 4).flatten(1, 2)[:, None]


class Upsample(nn.Sequential):
    """A 1 x 1 convolution and a pixel shuffle, run as one with the convolution that comes next."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(conv(inputs, 4 * outputs, 1))

    def composed(self, join: nn.Conv2d, sides: int) -> list[Tensor]:
        """The kernel for the deep features, then one for each side."""
        weight, bias = self.get_parameter("0.weight"), self.get_parameter("0.bias")
        of_deep, *of_sides = join.weight.chunk(1 + sides, 1)
        # The bias rides on a channel of ones, so that it too ends at the image's border.
        stamps = torch.cat([weight.flatten(1).T, bias[None]]).unflatten(1, (-1, 2, 2))
        kernels = conv2d(stamps, of_deep, padding=join.kernel_size[0] - 1), *of_sides
        return [kernel.contiguous(memory_format=torch.channels_last) for kernel in kernels]

    def joined(self, join: nn.Conv2d, deep: Tensor, *sides: Tensor) -> Tensor:
        """`join` over the channels of the upsampled `deep`, followed by those of `sides`."""
        kernel, *of_sides = self.composed(join, len(sides))
        reach = join.kernel_size[0] // 2
        deep = pad(deep.permute(0, 2, 3, 1), (0, 1), value=1).permute(0, 3, 1, 2)
        joined = conv_transpose2d(deep, kernel, join.bias, stride=2, padding=reach)
        for side, of_side in zip(sides, of_sides, strict=True):
            joined.add_(conv2d(side, of_side, padding=reach))
        return joined


def freeze(network: Network) -> None:
    """Multiply the weights only once. They must not change or move after this."""
    for layer in network.modules():
        if isinstance(layer, UnfoldingTail | Upsample):
            vars(layer)["composed"] = functools.cache(layer.composed)


def log_brightness(images: Tensor) -> Tensor:
    """About -1 for black and 0 for white. On this scale speckle is as strong everywhere."""
    return (images.clamp_min(0) + 0.02).log() / 4


def as_input_of(layer: nn.Conv2d, *planes: Tensor) -> Tensor:
    """(N, 1, H, W) planes as one channels-last batch, in the precision of `layer`."""
    pixels = torch.stack([plane[:, 0].to(layer.weight.dtype) for plane in planes], 3)
    return pixels.permute(0, 3, 1, 2)


def relu_(features: Tensor) -> Tensor:
    """In place. A negative bfloat16 is also a negative int16, which is five times as quick."""
    if features.dtype == torch.bfloat16 and not features.requires_grad:
        features.view(torch.int16).clamp_min_(0)
        return features
    return features.relu_()


def channel_means(features: Tensor) -> Tensor:
    """(N, C). Torch would copy bfloat16 to average it, and a sum could overflow fp16."""
    pixels = features.permute(0, 2, 3, 1)
    if features.dtype != torch.bfloat16:
        return pixels.mean(1).mean(1)
    return pixels.sum(1).mean(1) / pixels.shape[1]


def along_rows(weights: Tensor, features: Tensor) -> Tensor:
    """(N, C) `weights` for a whole row of `features`: a few channels do not fill a vector."""
    return (
        weights[:, None, None].expand(-1, 1, features.shape[3], -1).contiguous().permute(0, 3, 1, 2)
    )
