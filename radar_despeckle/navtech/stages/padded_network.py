"""A network that runs on images of any size, and round the whole turn of a scan."""

import logging

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.settings import NetworkSettings
from radar_despeckle.networks.devices import choose_device
from radar_despeckle.networks.layers import Forward, Network
from radar_despeckle.networks.trial import trusted_runtime

AZIMUTH_OVERLAP = 16  # spokes wrapped round each side, so that azimuth 0 leaves no seam
log = logging.getLogger(__name__)


class PaddedNetwork:
    """A GPU is first tried on scans of `usual_shape`, which also warms it up for them."""

    def __init__(
        self,
        network: Network,
        forward: Forward,
        settings: NetworkSettings,
        wraps: bool,
        usual_shape: tuple[int, int] = (256, 256),
    ) -> None:
        self._stride, self._left = network.stride, AZIMUTH_OVERLAP if wraps else 0
        self._latest_shape: tuple[int, ...] = usual_shape
        self._warm_shape: tuple[int, ...] = ()
        self.runtime = trusted_runtime(
            network,
            forward,
            choose_device(settings.device),
            self.padded_shape(usual_shape),
            reduced=settings.precision == "auto",
            fused=settings.fuse_kernels,
            or_cpu=settings.device == "auto",
        )
        self.device = self.runtime.device
        if settings.device == "auto":
            log.info("device auto: using %s", self.device)

    def padded_shape(self, shape: tuple[int, ...]) -> tuple[int, int]:
        rows, columns = shape[0], shape[1] + 2 * self._left
        return rows + -rows % self._stride, columns + -columns % self._stride

    def warm_up(self) -> None:
        """Pay the first calls' cost for the latest shape. On CUDA, the second captures a graph."""
        if self._warm_shape != self._latest_shape:
            for _ in range(2):
                self(np.zeros(self._latest_shape, np.float32))
            self._warm_shape = self._latest_shape

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The network's output for float32 range x azimuth values."""
        (rows, columns), left = values.shape, self._left
        self._latest_shape = values.shape
        height, width = self.padded_shape(values.shape)
        border = cv2.BORDER_WRAP if left else cv2.BORDER_REFLECT
        padded = cv2.copyMakeBorder(values, 0, 0, left, width - columns - left, border)
        if height > rows:
            padded = cv2.copyMakeBorder(padded, 0, height - rows, 0, 0, cv2.BORDER_REFLECT)
        output = self.runtime.run(padded)
        if not np.isfinite(output).all():
            raise RadarError(
                f"the network overflowed on values up to {abs(values).max():.3g} times full "
                "scale: set full_scale to the value of white"
            )
        return output[:rows, left : left + columns]
