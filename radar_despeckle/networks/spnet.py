"""SP-Net, after "Structural-Prior Deep Learning Network for Millimeter-Wave Radar Image
Enhancement in Autonomous Driving Road Sensing".

The paper feeds it the Otsu-masked image alone, which hides the background that it has to clean.
Here it gets the image too.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from radar_despeckle.networks.layers import (
    Forward,
    Network,
    UnfoldingTail,
    Upsample,
    along_rows,
    as_input_of,
    channel_means,
    conv,
    folding_head,
    log_brightness,
    relu_,
)
from radar_despeckle.networks.otsu import foreground, foreground_regions
from radar_despeckle.networks.peaks import CELL, with_peaks_kept
from radar_despeckle.networks.pooling import pooled

# What the first layer sees of an image, for each form of the prior.
PRIORS: dict[str, list[Callable[[Tensor], Tensor]]] = {
    "both": [torch.positive, foreground],
    "masked": [foreground],
    "regions": [torch.positive, foreground_regions],
    "none": [torch.positive],
}


class ChannelGate(nn.Sequential):
    """Two 1 x 1 convolutions of (N, C) values, run as the matrix products that they are."""

    def __init__(self, width: int) -> None:
        hidden = max(width // 8, 4)
        super().__init__(conv(width, hidden, 1), nn.ReLU(), conv(hidden, width, 1))

    def forward(self, values: Tensor) -> Tensor:
        squeeze, _, excite = cast(Iterable[nn.Conv2d], self)
        hidden = linear(values, squeeze.weight.flatten(1), squeeze.bias).relu_()
        return linear(hidden, excite.weight.flatten(1), excite.bias)


class RCAB(nn.Module):
    """Residual channel attention block."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = conv(width, width, dilation=dilation)
        self.conv2 = conv(width, width, dilation=dilation)
        self.gate = ChannelGate(width)

    def forward(self, features: Tensor) -> Tensor:
        update = relu_(self.conv2(relu_(self.conv1(features))))
        attention = self.gate(pooled(channel_means(update))).sigmoid()
        return features.addcmul(update, along_rows(attention, features))


class ContextBlock(nn.Module):
    """RCABs at three dilations, side by side."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(RCAB(width, dilation) for dilation in (1, 2, 4))
        self.fuse = conv(3 * width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.fuse(torch.cat([branch(features) for branch in self.branches], 1)).add_(
            features
        )


class CBAM(nn.Module):
    """Attention over channels, then over positions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = ChannelGate(width)
        self.spatial = conv(2, 1, 7)

    def forward(self, features: Tensor) -> Tensor:
        mean = pooled(channel_means(features))
        # Rows first, which is thirty times as quick on channels-last.
        peak = pooled(features.permute(0, 2, 3, 1).amax(1).amax(1))
        features = features * along_rows((self.gate(mean) + self.gate(peak)).sigmoid(), features)
        planes = features.contiguous()
        summary = planes.mean(1, keepdim=True), planes.amax(1, keepdim=True)
        attention = self.spatial(as_input_of(self.spatial, *summary)).sigmoid()
        return features * attention.expand_as(features).contiguous(
            memory_format=torch.channels_last
        )


class Cascade(nn.Module):
    def __init__(self, width: int, without: Collection[str]) -> None:
        super().__init__()
        self.rcab = nn.Identity() if "rcab" in without else RCAB(width)
        self.context = nn.Identity() if "context" in without else ContextBlock(width)
        self.cbam = nn.Identity() if "cbam" in without else CBAM(width)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.cbam(self.context(self.rcab(features)))


class SPNet(Network):
    """An encoder and decoder, `outer` channels wide, round `cascades` that are `inner` wide.

    `fold` pixels a side share a feature vector, and each end has `refine` RCABs. `prior` is a key
    of `PRIORS`, `logarithm` adds the image's logarithm as an input, and `without` names the
    `BLOCKS` that an ablation leaves out. `keep_peaks` is for radar scans: see `with_peaks_kept`.
    """

    BLOCKS = ("rcab", "context", "cbam")

    def __init__(
        self,
        fold: int,
        outer: int,
        inner: int,
        cascades: int,
        refine: int,
        prior: str = "both",
        logarithm: bool = False,
        without: Sequence[str] = (),
        keep_peaks: bool = False,
    ) -> None:
        super().__init__()
        self.architecture = {
            "fold": fold,
            "outer": outer,
            "inner": inner,
            "cascades": cascades,
            "refine": refine,
            "prior": prior,
            "logarithm": logarithm,
            "without": list(without),
            "keep_peaks": keep_peaks,
        }
        self.stride = math.lcm(2 * fold, CELL if keep_peaks else 1)
        self.features_a_pixel = max(outer, inner / 2) / fold**2
        self._add = with_peaks_kept if keep_peaks else torch.add
        self._inputs = [*PRIORS[prior], *([log_brightness] if logarithm else [])]
        self.head = folding_head(len(self._inputs), outer, fold)
        self.encode = nn.Sequential(*(RCAB(outer) for _ in range(refine)))
        self.down = conv(outer, inner, stride=2)
        self.body = nn.Sequential(*(Cascade(inner, without) for _ in range(cascades)))
        self.up = Upsample(inner, outer)
        self.merge = conv(2 * outer, outer)
        self.decode = nn.Sequential(*(RCAB(outer) for _ in range(refine)))
        self.tail = UnfoldingTail(outer, fold)

    def reach(self, forward: Forward) -> int:
        # An RCAB reaches 2 positions, and a cascade 2 + 8 + 3 that are twice as far apart.
        fold, cascades, refine = (self.architecture[k] for k in ("fold", "cascades", "refine"))
        return fold * (26 * cascades + 4 * refine + 7) + 2

    def forward(self, images: Tensor) -> Tensor:
        views = as_input_of(self.head, *(view(images) for view in self._inputs))
        skip = self.encode(relu_(self.head(views)))
        merged = relu_(self.up.joined(self.merge, self.body(self.down(skip)), skip))
        return self._add(images, self.tail(self.decode(merged)))
