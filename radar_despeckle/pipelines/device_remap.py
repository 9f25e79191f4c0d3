"""The Cartesian remap in torch, for a GPU. On the CPU, OpenCV's is several times as quick."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from radar_despeckle.navtech.cartesian import Geometry, draw, remap_table
from radar_despeckle.networks.runtime import choose_device, runtime_for


def remap_on(device: str) -> Callable[[np.ndarray, Geometry], np.ndarray]:
    chosen = choose_device(device)
    return draw if chosen.type == "cpu" else DeviceRemap(chosen)


class DeviceRemap:
    """Called as `draw` is. The table of the latest geometry stays on the device."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._latest: _Remap | None = None

    def __call__(self, quarters: np.ndarray, geometry: Geometry) -> np.ndarray:
        remap = self._latest
        if remap is None or remap.geometry != geometry:
            remap = self._latest = _Remap(geometry, quarters.shape, self._device)
        if quarters.dtype == np.uint16:  # which torch can hardly compute with
            return np.rint(remap.run(quarters.astype(np.float32))).astype(np.uint16)
        return remap.run(quarters)


class _Remap:
    def __init__(self, geometry: Geometry, shape: tuple[int, ...], device: torch.device) -> None:
        self.geometry = geometry
        # grid_sample has -1 and 1 at the outer edges of the first and last pixels.
        table = (2 * np.dstack(remap_table(geometry)) + 1) / np.array(shape[1::-1], np.float32) - 1
        self._table = torch.from_numpy(table)[None].to(device)
        self.run = runtime_for(self._draw, device)

    def _draw(self, batch: Tensor) -> Tensor:
        channels = batch[0].permute(0, 3, 1, 2).float()
        quadrants = grid_sample(channels, self._table, align_corners=False)[0]
        if not batch.is_floating_point():
            quadrants = quadrants.round_().to(batch.dtype)
        front_right, back_right, back_left, front_left = quadrants
        size, half = self.geometry.grid.size, len(front_right)
        image = quadrants.new_empty(size, size)
        image[:half, -half:] = front_right
        image[-half:, -half:] = back_right.flip(0)
        image[-half:, :half] = back_left.flip(0, 1)
        image[:half, :half] = front_left.flip(1)
        return image[None, None]
