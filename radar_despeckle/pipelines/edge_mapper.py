from os import PathLike
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.sensors import Sensor
from radar_despeckle.navtech.working_grid import refine
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.pipelines.network_settings import EdgeMapperSettings
from radar_despeckle.pipelines.scan_network import ScanNetwork, model_for
from radar_despeckle.pixels import to_pixels


class EdgeMapper:
    """The gradient magnitude that a scan would have without speckle, times `edge_gain`.

    Takes the keywords of `EdgeMapperSettings`. The result has the input's layout and pixel type.
    """

    def __init__(
        self,
        sensor: str = "radiate",
        model: str | PathLike[str] | None = None,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        self.settings = EdgeMapperSettings.of(
            sensor=sensor, model=str(model or ""), device=str(device), **settings
        )
        self.sensor = Sensor(self.settings)
        network = model_for(self.sensor, self.settings.model, "dggnet")
        if not isinstance(network, DGGNet):
            raise RadarError(f"model '{model}' is an SP-Net, and only a DGGNet gives edges")
        self._network = ScanNetwork(network, network.edges, self.settings, self.sensor.is_polar)
        self.device = self._network.device

    def warm_up(self) -> None:
        """Make the first scan as quick as the rest."""
        self._network.warm_up(self.sensor.working_shape)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        scan = self.sensor.unpack(image)
        if scan.uniform:
            return self.sensor.pack(np.zeros_like(scan.counts), image)
        gradient = self._network(scan.filled().coarsened(scan.oversampling).counts)
        edges = np.maximum(gradient, 0) * self.settings.edge_gain
        counts = to_pixels(edges, scan.counts.dtype, scan.full_scale)
        counts = refine(counts, scan.oversampling, len(scan.counts))
        counts[:, ~scan.valid] = 0
        if scan.missing is not None:
            counts[scan.missing] = 0
        return self.sensor.pack(counts, image)
