"""What the despeckler and the edge mapper share. Only building one imports torch."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.stages.stage import Stage

if TYPE_CHECKING:
    from radar_despeckle.networks.layers import Forward, Network


class NetworkStage(Stage, ABC):
    def warm_up(self, image: np.ndarray | None = None) -> None:
        """Make the next scan as quick as the rest, if it has the shape of `image`.

        Without one, that is the latest scan's shape, or at first the sensor's usual shape.
        """
        if image is not None:
            self(image)
        self._network.warm_up()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self.process(self.sensor.unpack(image)).image()

    @abstractmethod
    def process(self, scan: Scan) -> Scan: ...

    def _load(self, model: str, family: str) -> None:
        """An empty `model` is the bundled one of that `family` for this sensor."""
        from radar_despeckle.navtech.stages.padded_network import PaddedNetwork
        from radar_despeckle.networks.model_files import load_model

        polar = self.sensor.is_polar
        network = load_model(model or (f"{family}-navtech" if polar else family))
        self._network = PaddedNetwork(
            network,
            self._method_of(network),
            self.settings.network,
            polar,
            self.sensor.working_shape,
        )
        self.device, self.runtime = self._network.device, self._network.runtime

    def _method_of(self, network: "Network") -> "Forward":
        return network
