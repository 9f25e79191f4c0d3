"""DGGNet, after "DGGNets: Deep Gradient-Guidance Networks for Speckle Noise Reduction"."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from radar_despeckle.networks.layers import (
    Forward,
    Network,
    UnfoldingTail,
    Upsample,
    as_input_of,
    conv,
    folding_head,
    log_brightness,
    relu_,
)
from radar_despeckle.networks.peaks import CELL, with_peaks_kept
from radar_despeckle.networks.pooling import pooled


def sobel_magnitude(images: Tensor) -> Tensor:
    """The gradient that DGGNet estimates, scaled so that a step of height 1 gives 1."""
    padded = pad(images, (1, 1, 1, 1), mode="replicate")
    down, across = padded[..., 2:, :] - padded[..., :-2, :], padded[..., 2:] - padded[..., :-2]
    down = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    across = across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]
    return (down**2 + across**2 + 1e-12).sqrt() / 4


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = conv(width, width)
        self.conv2 = conv(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return self.conv2(relu_(self.conv1(features))).add_(features)


def _residuals(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(width) for _ in range(count)))


class DilatedContext(nn.Module):
    DILATIONS = (1, 2, 4, 8, 16)

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(conv(width, width // 4, dilation=d) for d in self.DILATIONS)
        self.fuse = conv(len(self.DILATIONS) * (width // 4), width, 1)

    def forward(self, features: Tensor) -> Tensor:
        context = torch.cat([branch(features) for branch in self.branches], 1)
        return self.fuse(relu_(context)).add_(features)


class SelfAttention(nn.Module):
    """Channels attend to channels, which keeps the cost linear in the image's area."""

    HEADS = 4

    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv = conv(width, 3 * width, 1)
        self.out = conv(width, width, 1)
        self.temperature = nn.Parameter(torch.ones(self.HEADS, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        """Makes no values: their weights, the attention and `out` become one matrix an image."""
        width, pixels = features.shape[1], features.permute(0, 2, 3, 1).flatten(1, 2)
        weight, bias = self.qkv.weight.flatten(1), self.get_parameter("qkv.bias")
        # In fp32, because this sums over every pixel.
        queries_and_keys = linear(pixels, weight[:-width], bias[:-width]).float()
        products = pooled(queries_and_keys.mT @ queries_and_keys)
        norms = products.diagonal(dim1=1, dim2=2).clamp_min(1e-24).sqrt()
        similarity = (products / norms[:, None] / norms[..., None])[:, :width, width:]
        by_head = similarity.unflatten(2, (self.HEADS, -1)).unflatten(1, (self.HEADS, -1))
        by_head = by_head.diagonal(dim1=1, dim2=3).permute(0, 3, 1, 2)
        attention = (by_head * self.temperature).softmax(3).to(pixels.dtype)
        of_values = torch.cat([weight[-width:], bias[-width:, None]], 1)
        attended = (attention @ of_values.unflatten(0, (self.HEADS, -1))).flatten(1, 2)
        mix = (self.out.weight.flatten(1) @ attended).mT
        update = (mix[:, -1:] + self.get_parameter("out.bias")).baddbmm(pixels, mix[:, :-1])
        return features + update.unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)


class Decoder(nn.Module):
    """Climbs from the deepest level, joining `sides` feature maps at each level above it."""

    def __init__(
        self, fold: int, widths: Sequence[int], blocks: int, sides: int, attends: bool
    ) -> None:
        super().__init__()
        steps = list(pairwise(reversed(widths)))
        self.attention = SelfAttention(widths[-1]) if attends else nn.Identity()
        self.up = nn.ModuleList(Upsample(deep, width) for deep, width in steps)
        self.join = nn.ModuleList(conv((1 + sides) * width, width, 1) for _, width in steps)
        self.refine = nn.ModuleList(_residuals(width, blocks) for _, width in steps)
        self.tail = UnfoldingTail(widths[0], fold)

    def forward(self, features: Tensor, *sides: Iterable[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The output and each level's features, deepest first."""
        features, levels = self.attention(features), []
        for up, join, refine, *side in zip(self.up, self.join, self.refine, *sides, strict=True):
            features = refine(cast(Upsample, up).joined(cast(nn.Conv2d, join), features, *side))
            levels.append(features)
        return self.tail(features), levels


class DGGNet(Network):
    """A U-Net with a level for each of `widths`, whose gradient decoder guides its image decoder.

    `fold` pixels a side share a feature vector, and each level has `blocks` residual blocks.
    `logarithm` adds the image's logarithm as an input, and `without` names the `BLOCKS` that an
    ablation leaves out. Without the gradient decoder, the edges are those of the despeckled image.
    `keep_peaks` is for radar scans: see `with_peaks_kept`.
    """

    BLOCKS = ("context", "gradient", "attention")

    def __init__(
        self,
        fold: int,
        widths: Sequence[int],
        blocks: int,
        logarithm: bool = False,
        without: Sequence[str] = (),
        keep_peaks: bool = False,
    ) -> None:
        super().__init__()
        self.architecture = {
            "fold": fold,
            "widths": list(widths),
            "blocks": blocks,
            "logarithm": logarithm,
            "without": list(without),
            "keep_peaks": keep_peaks,
        }
        self.stride = math.lcm(fold * 2 ** (len(widths) - 1), CELL if keep_peaks else 1)
        self.features_a_pixel = max(w / (fold * 2**level) ** 2 for level, w in enumerate(widths))
        self._add = with_peaks_kept if keep_peaks else torch.add
        self._logarithm = logarithm
        self.head = folding_head(1 + logarithm, widths[0], fold)
        self.encode = nn.ModuleList(_residuals(width, blocks) for width in widths)
        self.down = nn.ModuleList(conv(upper, lower, stride=2) for upper, lower in pairwise(widths))
        self.context, self.image_context = (
            nn.Identity() if "context" in without else DilatedContext(widths[-1]) for _ in range(2)
        )
        guided, attends = "gradient" not in without, "attention" not in without
        self.gradient = Decoder(fold, widths, blocks, 1, attends) if guided else None
        self.image = Decoder(fold, widths, blocks, 1 + guided, attends)

    def reach(self, forward: Forward) -> int:
        # In positions of the deepest level. The blocks of all levels, down and up, add 6 each.
        fold, widths, blocks = (self.architecture[k] for k in ("fold", "widths", "blocks"))
        contexts = 1 if self.gradient and forward == self.edges else 2
        positions = contexts * max(DilatedContext.DILATIONS) + 6 * blocks + 3
        return fold * 2 ** (len(widths) - 1) * positions

    def forward(self, images: Tensor) -> Tensor:
        return self.image_and_edges(images)[0]

    def edges(self, images: Tensor) -> Tensor:
        """The clean image's gradient magnitude, without running the image decoder."""
        if self.gradient is None:
            return self.image_and_edges(images)[1]
        return self.gradient(*self._encode(images))[0].to(images.dtype)

    def image_and_edges(self, images: Tensor) -> tuple[Tensor, Tensor]:
        deep, skips = self._encode(images)
        if self.gradient is None:
            clean = self._add(images, self.image(self.image_context(deep), skips)[0])
            return clean, sobel_magnitude(clean)
        edges, guides = self.gradient(deep, skips)
        residual, _ = self.image(self.image_context(deep), skips, guides)
        return self._add(images, residual), edges.to(images.dtype)

    def _encode(self, images: Tensor) -> tuple[Tensor, list[Tensor]]:
        views = [images, log_brightness(images)] if self._logarithm else [images]
        features = self.encode[0](self.head(as_input_of(self.head, *views)))
        skips: list[Tensor] = []
        for level, down in enumerate(self.down, 1):
            skips.insert(0, features)
            features = self.encode[level](down(features))
        return self.context(features), skips
