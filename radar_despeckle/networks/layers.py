"""What both networks are made of."""

from typing import Any

from torch import Tensor, nn
from torch.nn.functional import conv_transpose2d


class Network(nn.Module):
    """Maps (N, 1, H, W) images, with white at 1, to despeckled ones.

    H and W are multiples of `stride`. `architecture` holds the constructor's arguments. The layers
    may be in half precision; the input, and the sum of input and residual, keep their own.
    """

    stride: int
    architecture: dict[str, Any]


def conv(inputs: int, outputs: int, size: int = 3, dilation: int = 1, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation)


def folding_head(inputs: int, outputs: int, fold: int) -> nn.Conv2d:
    """One feature vector for each `fold` x `fold` block of pixels."""
    return nn.Conv2d(inputs, outputs, 3 * fold, fold, fold)


class _Unfold(nn.Module):
    """A pixel shuffle down to one channel, four times as quick as torch's on channels-last."""

    def __init__(self, fold: int) -> None:
        super().__init__()
        self.fold = fold

    def forward(self, features: Tensor) -> Tensor:
        count, _, rows, columns = features.shape
        blocks = features.permute(0, 2, 3, 1).unflatten(3, (self.fold, self.fold))
        return blocks.transpose(2, 3).reshape(count, 1, rows * self.fold, columns * self.fold)


def unfolding_tail(inputs: int, fold: int) -> nn.Sequential:
    """From features back to one value a pixel."""
    return nn.Sequential(conv(inputs, fold * fold), _Unfold(fold))


class Upsample(nn.Sequential):
    """A 1 x 1 convolution and a pixel shuffle, run as one transposed convolution to save a copy."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(conv(inputs, 4 * outputs, 1))

    def forward(self, features: Tensor) -> Tensor:
        weight, bias = self.get_parameter("0.weight"), self.get_parameter("0.bias")
        kernel = weight.reshape(-1, 2, 2, features.shape[1]).permute(3, 0, 1, 2)
        cells = conv_transpose2d(features, kernel, stride=2).permute(0, 2, 3, 1)
        blocks = cells.unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
        blocks.add_(bias.view(-1, 2, 1, 2).permute(1, 2, 3, 0).contiguous())
        return blocks.flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def log_brightness(images: Tensor) -> Tensor:
    """About -1 for black and 0 for white. On this scale speckle is as strong everywhere."""
    return (images.clamp_min(0) + 0.02).log() / 4


def as_input_of(layer: nn.Conv2d, images: Tensor) -> Tensor:
    """(N, H, W, C) images in the precision of `layer`, as a channels-last (N, C, H, W) batch."""
    return images.to(layer.weight.dtype).permute(0, 3, 1, 2)
