from os import PathLike
from typing import Any

import numpy as np

from radar_despeckle.navtech.sensors import Sensor
from radar_despeckle.navtech.working_grid import refine_keeping_peaks
from radar_despeckle.pipelines.network_settings import DespecklerSettings
from radar_despeckle.pipelines.scan_network import ScanNetwork, model_for
from radar_despeckle.pixels import to_pixels


class Despeckler:
    """Removes speckle from a polar scan, or from any grey image with `sensor="image"`.

    Takes the keywords of `DespecklerSettings`. The result has the input's layout and pixel type.
    """

    def __init__(
        self,
        sensor: str = "radiate",
        model: str | PathLike[str] | None = None,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        self.settings = DespecklerSettings.of(
            sensor=sensor, model=str(model or ""), device=str(device), **settings
        )
        self.sensor = Sensor(self.settings)
        network = model_for(self.sensor, self.settings.model, "spnet")
        self._network = ScanNetwork(network, network, self.settings, self.sensor.is_polar)
        self.device = self._network.device

    def warm_up(self) -> None:
        """Make the first scan as quick as the rest."""
        self._network.warm_up(self.sensor.working_shape)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        scan = self.sensor.unpack(image)
        if scan.uniform:
            return self.sensor.pack(scan.counts.copy(), image)
        measured = scan.filled()
        coarse = measured.coarsened(scan.oversampling).counts
        clean = self._network(coarse)
        clean = refine_keeping_peaks(clean, coarse, measured.counts, scan.oversampling)
        counts = to_pixels(clean, scan.counts.dtype, scan.full_scale)
        counts[:, ~scan.valid] = scan.counts[:, ~scan.valid]
        if scan.missing is not None:
            counts[scan.missing] = 0
        return self.sensor.pack(counts, image)
