"""SP-Net, after "Structural-Prior Deep Learning Network for Millimeter-Wave Radar Image
Enhancement in Autonomous Driving Road Sensing".

The paper feeds it the Otsu-masked image alone, which hides the background that it has to clean.
Here it gets the image too.
"""

import math
from collections.abc import Callable, Collection, Sequence

import torch
from torch import Tensor, nn

from radar_despeckle.networks.layers import (
    Network,
    UnfoldingTail,
    Upsample,
    as_input_of,
    conv,
    folding_head,
    log_brightness,
)
from radar_despeckle.networks.otsu import foreground, foreground_regions
from radar_despeckle.networks.peaks import CELL, with_peaks_kept

# What the first layer sees of an image, for each form of the prior.
PRIORS: dict[str, list[Callable[[Tensor], Tensor]]] = {
    "both": [torch.positive, foreground],
    "masked": [foreground],
    "regions": [torch.positive, foreground_regions],
    "none": [torch.positive],
}


def _channel_gate(width: int) -> nn.Sequential:
    hidden = max(width // 8, 4)
    return nn.Sequential(conv(width, hidden, 1), nn.ReLU(), conv(hidden, width, 1))


class RCAB(nn.Module):
    """Residual channel attention block."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = conv(width, width, dilation=dilation)
        self.conv2 = conv(width, width, dilation=dilation)
        self.gate = _channel_gate(width)

    def forward(self, features: Tensor) -> Tensor:
        update = self.conv2(self.conv1(features).relu_()).relu_()
        attention = self.gate(update.mean((2, 3), keepdim=True)).sigmoid()
        return features.addcmul(update, attention)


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
        self.gate = _channel_gate(width)
        self.spatial = conv(2, 1, 7)

    def forward(self, features: Tensor) -> Tensor:
        mean = features.mean((2, 3), keepdim=True)
        # Rows first, which is thirty times as quick on channels-last.
        peak = features.permute(0, 2, 3, 1).amax(1).amax(1)[..., None, None]
        features = features * (self.gate(mean) + self.gate(peak)).sigmoid()
        summary = features.mean(1, keepdim=True), features.amax(1, keepdim=True)
        return features * self.spatial(as_input_of(self.spatial, *summary)).sigmoid()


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

    def forward(self, images: Tensor) -> Tensor:
        views = as_input_of(self.head, *(view(images) for view in self._inputs))
        skip = self.encode(self.head(views).relu_())
        merged = self.up.joined(self.merge, self.body(self.down(skip)), skip).relu_()
        return self._add(images, self.tail(self.decode(merged)))
