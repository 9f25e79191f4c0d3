"""The Cartesian remap in torch, for a GPU. On the CPU, OpenCV's is several times as quick."""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from radar_despeckle.navtech.geometry.cartesian import (
    Geometry,
    Grid,
    draw,
    quarters_of,
    remap_table,
)
from radar_despeckle.networks.devices import choose_device, describe
from radar_despeckle.networks.runtime import EagerRuntime, Runtime
from radar_despeckle.networks.trial import Trial, trial_scans

Draw = Callable[[np.ndarray, Geometry], np.ndarray]
log = logging.getLogger(__name__)


def remap_on(name: str) -> Draw:
    device = choose_device(name).device
    return draw if device.type == "cpu" else trusted_remap(device)


def trusted_remap(device: torch.device) -> Draw:
    """The device's remap if it draws test scans as OpenCV does, or else OpenCV's."""
    geometry, remap = Geometry(64, 48, 1.0, 0.5, Grid(96, 1.0, 0.0)), DeviceRemap(device)
    # Dim, since OpenCV 4 interpolates in steps of 1 / 32.
    scans = [quarters_of(scan / 4, True) for scan in trial_scans((64, 48))]
    trial = Trial(partial(draw, geometry=geometry), scans)
    passed, fault = trial.first_to_pass({"remap": lambda: partial(remap, geometry=geometry)})
    if not passed:
        log.warning("drawing Cartesian images on the CPU: on %s, %s", describe(device), fault)
    return remap if passed else draw


class DeviceRemap:
    """Called as `draw` is. The table of the latest geometry stays on the device.

    It runs eagerly: it is a handful of kernels, and the geometry may change with any scan.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._latest: tuple[Geometry, Runtime] | None = None

    def __call__(self, quarters: np.ndarray, geometry: Geometry) -> np.ndarray:
        latest = self._latest
        if latest is None or latest[0] != geometry:
            # grid_sample has -1 and 1 at the outer edges of the first and last pixels.
            sides = np.array(quarters.shape[1::-1], np.float32)
            table = torch.from_numpy((2 * np.dstack(remap_table(geometry)) + 1) / sides - 1)
            remap = partial(_draw, table=table[None].to(self._device), size=geometry.grid.size)
            latest = self._latest = geometry, EagerRuntime(remap, self._device)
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
