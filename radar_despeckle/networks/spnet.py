"""SP-Net, after "Structural-Prior Deep Learning Network for Millimeter-Wave Radar Image
Enhancement in Autonomous Driving Road Sensing".

The paper feeds it the Otsu-masked image alone, which hides the background that it has to clean.
Here it gets the image too.
"""

import torch
from torch import Tensor, nn

from radar_despeckle.networks.layers import (
    Network,
    as_input_of,
    conv,
    folding_head,
    unfolding_tail,
    upsample,
)
from radar_despeckle.networks.otsu import foreground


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
        mean, peak = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        features = features * (self.gate(mean) + self.gate(peak)).sigmoid()
        summary = torch.stack([features.mean(1), features.amax(1)], 3)
        return features * self.spatial(as_input_of(self.spatial, summary)).sigmoid()


class Cascade(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.rcab = RCAB(width)
        self.context = ContextBlock(width)
        self.cbam = CBAM(width)

    def forward(self, features: Tensor) -> Tensor:
        return self.cbam(self.context(self.rcab(features))).add_(features)


class SPNet(Network):
    """An encoder and decoder, `outer` channels wide, round `cascades` that are `inner` wide.

    `fold` pixels a side share a feature vector, and each end has `refine` RCABs.
    """

    def __init__(self, fold: int, outer: int, inner: int, cascades: int, refine: int) -> None:
        super().__init__()
        self.architecture = {
            "fold": fold,
            "outer": outer,
            "inner": inner,
            "cascades": cascades,
            "refine": refine,
        }
        self.stride = 2 * fold
        self.head = folding_head(2, outer, fold)
        self.encode = nn.Sequential(*(RCAB(outer) for _ in range(refine)))
        self.down = conv(outer, inner, stride=2)
        self.body = nn.Sequential(*(Cascade(inner) for _ in range(cascades)))
        self.up = upsample(inner, outer)
        self.merge = conv(2 * outer, outer)
        self.decode = nn.Sequential(*(RCAB(outer) for _ in range(refine)))
        self.tail = unfolding_tail(outer, fold)

    def forward(self, images: Tensor) -> Tensor:
        with_prior = torch.stack([images[:, 0], foreground(images)[:, 0]], 3)
        skip = self.encode(self.head(as_input_of(self.head, with_prior)).relu_())
        deep = self.up(self.body(self.down(skip)))
        return images + self.tail(self.decode(self.merge(torch.cat([deep, skip], 1)).relu_()))
