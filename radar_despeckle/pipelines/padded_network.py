"""A network that runs on images of any size, and round the whole turn of a scan."""

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.networks.layers import Network
from radar_despeckle.networks.runtime import Forward, choose_device, make_runtime
from radar_despeckle.pipelines.network_settings import NetworkSettings

AZIMUTH_OVERLAP = 16  # spokes wrapped round each side, so that azimuth 0 leaves no seam


class PaddedNetwork:
    def __init__(
        self, network: Network, forward: Forward, settings: NetworkSettings, wraps: bool
    ) -> None:
        device = choose_device(settings.device)
        self.device = str(device)
        reduced = settings.precision == "auto"
        self._run = make_runtime(network, forward, device, reduced, settings.fuse_kernels)
        self._stride, self._wraps = network.stride, wraps

    def warm_up(self, shape: tuple[int, int]) -> None:
        """Pay the first calls' cost now. On CUDA, the second call captures the graph."""
        for _ in range(2):
            self(np.zeros(shape, np.float32))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The network's output for float32 range x azimuth values."""
        rows, columns = values.shape
        left = AZIMUTH_OVERLAP if self._wraps else 0
        below, right = -rows % self._stride, left + -(columns + 2 * left) % self._stride
        border = cv2.BORDER_WRAP if self._wraps else cv2.BORDER_REFLECT
        padded = cv2.copyMakeBorder(values, 0, 0, left, right, border)
        if below:
            padded = cv2.copyMakeBorder(padded, 0, below, 0, 0, cv2.BORDER_REFLECT)
        output = self._run(padded)[:rows, left : left + columns]
        if not np.isfinite(output).all():
            raise RadarError(
                f"the network overflowed on values up to {abs(values).max():.3g} times full "
                "scale: set full_scale to the value of white"
            )
        return output
