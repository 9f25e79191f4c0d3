"""A large image in tiles, so that memory is bounded and no seam shows.

Tiles overlap by the network's whole reach. What it pools over the image is taken once, from a
sample of the whole, and shared by all tiles.
"""

import math
from collections.abc import Iterator
from itertools import product

import torch
from torch import Tensor

from radar_despeckle.networks.layers import Forward, Network
from radar_despeckle.networks.pooling import recording_pooled, replaying_pooled

MAX_BYTES = 3 * 2**24  # of a tile's widest feature map, of which about six are held at once
_SAMPLE_BAND = 128  # rows or columns that stay together in the sample


class Tiled:
    """Runs `forward`, a method of `network`, on a batch of one. Its precision is set by now."""

    def __init__(self, network: Network, forward: Forward) -> None:
        self._forward, self._stride = forward, network.stride
        self._overlap = self._in_strides(network.reach(forward))
        bytes_a_pixel = network.features_a_pixel * next(network.parameters()).element_size()
        self.tile_pixels = max(int(MAX_BYTES / bytes_a_pixel), (4 * self._overlap) ** 2)

    def __call__(self, images: Tensor) -> Tensor:
        # Square tiles, unless the image is narrower than that.
        side = max(math.isqrt(self.tile_pixels), self.tile_pixels // min(images.shape[2:]))
        side -= side % self._stride
        with recording_pooled() as shared:
            self._forward(self._sample(self._sample(images, 2, side), 3, side))
        output = torch.empty_like(images)
        spans = (self._spans(length, side) for length in images.shape[2:])
        for (rows, own_rows), (columns, own_columns) in product(*spans):
            whole, own = (..., rows, columns), (..., own_rows, own_columns)
            with replaying_pooled(shared):
                output[whole][own] = self._forward(images[whole].contiguous())[own]
        return output

    def _spans(self, length: int, most: int) -> Iterator[tuple[slice, slice]]:
        """Along one axis: each tile, and the part of it that replaces what earlier tiles gave."""
        overlap = self._overlap if length > most else 0
        inner = length - 2 * overlap
        step = self._in_strides(inner / math.ceil(inner / (most - 2 * overlap)))
        for start in range(0, inner, step):
            yield slice(start, start + step + 2 * overlap), slice(overlap if start else 0, None)

    def _sample(self, images: Tensor, axis: int, most: int) -> Tensor:
        """At most `most` rows or columns, in bands that are spread evenly."""
        length, band = images.shape[axis], min(self._in_strides(_SAMPLE_BAND), most)
        if length <= most:
            return images
        count = most // band
        starts = ((2 * index + 1) * length // (2 * count) - band // 2 for index in range(count))
        return torch.cat([images.narrow(axis, start, band) for start in starts], axis)

    def _in_strides(self, pixels: float) -> int:
        return math.ceil(pixels / self._stride) * self._stride
