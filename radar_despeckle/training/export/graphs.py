"""What the stages do round a network with OpenCV, in operations that ONNX has."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, pad

from radar_despeckle.navtech.geometry.working_grid import BROAD_PEAK, SHARP_PEAK, SOFTNESS
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.spoke_metadata import VALID
from radar_despeckle.navtech.stages.padded_network import AZIMUTH_OVERLAP
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.networks.layers import Network


class ImageGraph(nn.Module):
    """(N, 1, H, W) floats to the outputs in `names`, with the padding and the cropping."""

    def __init__(self, network: Network, edges_only: bool, wraps: bool) -> None:
        super().__init__()
        self.network, self._wraps = network, wraps
        self.names = [] if edges_only else ["despeckled"]
        self.names += ["edges"] if isinstance(network, DGGNet) else []

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        rows, columns = image.shape[2:]
        left = AZIMUTH_OVERLAP if self._wraps else 0
        below, right = (-side % self.network.stride for side in (rows, columns + 2 * left))
        padded = _extended(image, 2, 0, below, wraps=False)
        padded = _extended(padded, 3, left, left + right, self._wraps)
        outputs: tuple[Tensor, ...]
        if not isinstance(self.network, DGGNet):
            outputs = (self.network(padded),)
        elif self.names == ["edges"]:
            outputs = (self.network.edges(padded),)
        else:
            outputs = self.network.image_and_edges(padded)
        return tuple(output[..., :rows, left : left + columns] for output in outputs)


class ScanGraph(nn.Module):
    """(N, H, W) scans that are stored as `like` is, to the stages' results, stored the same way."""

    def __init__(self, inner: ImageGraph, like: Scan, flags_validity: bool, gain: float) -> None:
        super().__init__()
        self.inner, self.names = inner, inner.names
        self._factor, self._full_scale = like.oversampling, like.full_scale
        self._azimuth_rows, self._skipped = like.storage.azimuth_rows, like.storage.metadata_columns
        self._flags_validity, self._gain = flags_validity, gain

    def forward(self, scan: Tensor) -> tuple[Tensor, ...]:
        stored = scan.float()
        metadata, cells = stored[..., : self._skipped], stored[..., self._skipped :]
        counts = (cells.mT if self._azimuth_rows else cells)[:, None]
        valid = counts.amax(2, keepdim=True) > 0
        if self._flags_validity:
            valid = valid & (metadata[:, None, None, :, -1] == VALID)
        measured = _without_dropped_spokes((counts / self._full_scale).clamp(max=1), valid)
        filtered = valid & (counts.amax((2, 3), True) > counts.amin((2, 3), True))
        coarse = _coarsened(measured, self._factor)
        images = []
        for name, output in zip(self.names, self.inner(coarse), strict=True):
            if name == "edges":
                result = _refined(self._counts(output * self._gain), self._factor, counts).round()
                result = result * filtered
            else:
                result = self._counts(_keeping_peaks(output, coarse, measured, self._factor))
                result = result.where(filtered & (counts <= self._full_scale), counts)
            cells = result[:, 0].mT if self._azimuth_rows else result[:, 0]
            images.append((torch.cat([metadata, cells], 2) if self._skipped else cells).to(scan))
        return tuple(images)

    def _counts(self, values: Tensor) -> Tensor:
        return (values.clamp(0, 1) * self._full_scale).round()


def _extended(images: Tensor, axis: int, before: int, after: int, wraps: bool) -> Tensor:
    index = np.pad(np.arange(images.shape[axis]), (before, after), "wrap" if wraps else "symmetric")
    return images.index_select(axis, torch.tensor(index))


def _without_dropped_spokes(values: Tensor, valid: Tensor) -> Tensor:
    """Each spoke, or the last valid one before it."""
    spokes, so_far = torch.arange(values.shape[3]), valid.long().cumsum(3)
    kept = spokes.where(valid, len(spokes) - 1).sort(3).values
    rank = so_far.where(so_far > 0, so_far[..., -1:]).clamp(min=1) - 1  # round the turn
    return values.gather(3, kept.gather(3, rank).expand_as(values))


def _coarsened(values: Tensor, factor: int) -> Tensor:
    whole = pad(values, (0, 0, 0, -values.shape[2] % factor), mode="replicate")
    return avg_pool2d(whole, (factor, 1))


def _refined(values: Tensor, factor: int, like: Tensor) -> Tensor:
    finer = interpolate(values, scale_factor=(factor, 1), mode="bilinear")
    return finer[:, :, : like.shape[2]]


def _keeping_peaks(clean: Tensor, coarse: Tensor, measured: Tensor, factor: int) -> Tensor:
    """As `refine_keeping_peaks` does."""
    if factor == 1:
        return clean

    def blurred(reach: int) -> Tensor:
        padded = pad(_extended(coarse, 3, reach, reach, True), (0, 0, reach, reach), mode="reflect")
        return avg_pool2d(padded, 2 * reach + 1, 1)

    excess = torch.maximum(blurred(1) - BROAD_PEAK, coarse - SHARP_PEAK) - blurred(6)
    is_peak = (excess / SOFTNESS).sigmoid()
    rest = _refined(clean * (1 - is_peak), factor, measured)
    return rest + _refined(is_peak, factor, measured) * measured
