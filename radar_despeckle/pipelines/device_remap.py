"""The Cartesian remap in torch, for a GPU. On the CPU, OpenCV's is several times as quick."""

from collections.abc import Callable
from functools import partial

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
        self._latest: tuple[Geometry, Callable[[np.ndarray], np.ndarray]] | None = None

    def __call__(self, quarters: np.ndarray, geometry: Geometry) -> np.ndarray:
        latest = self._latest
        if latest is None or latest[0] != geometry:
            # grid_sample has -1 and 1 at the outer edges of the first and last pixels.
            sides = np.array(quarters.shape[1::-1], np.float32)
            table = torch.from_numpy((2 * np.dstack(remap_table(geometry)) + 1) / sides - 1)
            remap = partial(_draw, table=table[None].to(self._device), size=geometry.grid.size)
            latest = self._latest = geometry, runtime_for(remap, self._device)
        _, run = latest
        if quarters.dtype == np.uint16:  # which torch can hardly compute with
            return np.rint(run(quarters.astype(np.float32))).astype(np.uint16)
        return run(quarters)


def _draw(batch: Tensor, table: Tensor, size: int) -> Tensor:
    quadrants = grid_sample(batch[0].permute(0, 3, 1, 2).float(), table, align_corners=False)[0]
    if not batch.is_floating_point():
        quadrants = quadrants.round_().to(batch.dtype)
    front_right, back_right, back_left, front_left = quadrants
    image, half = quadrants.new_empty(size, size), len(front_right)
    image[:half, -half:] = front_right
    image[-half:, -half:] = back_right.flip(0)
    image[-half:, :half] = back_left.flip(0, 1)
    image[:half, :half] = front_left.flip(1)
    return image[None, None]
