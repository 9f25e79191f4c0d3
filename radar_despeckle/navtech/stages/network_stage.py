"""What the despeckler and the edge mapper share."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any, Generic, TypeVar

import numpy as np

from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.stages.network_settings import DespecklerSettings, EdgeMapperSettings
from radar_despeckle.navtech.stages.padded_network import PaddedNetwork
from radar_despeckle.networks.layers import Network
from radar_despeckle.networks.model_files import load_model
from radar_despeckle.networks.runtime import Forward

S = TypeVar("S", DespecklerSettings, EdgeMapperSettings)


class NetworkPipeline(ABC, Generic[S]):
    _group: type[S]
    _family: str  # of the bundled model that an empty `model` stands for

    def __init__(
        self,
        sensor: str = "radiate",
        model: str | PathLike[str] | None = None,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        self.settings: S = self._group.of(
            sensor=sensor, model=str(model or ""), device=str(device), **settings
        )
        self.sensor = Sensor(self.settings)
        polar = self.sensor.is_polar
        network = load_model(self.settings.model or self._family + "-navtech" * polar)
        self._network = PaddedNetwork(
            network, self._method_of(network), self.settings, polar, self.sensor.working_shape
        )
        self.device, self.runtime = self._network.device, self._network.runtime

    def warm_up(self, image: np.ndarray | None = None) -> None:
        """Make the next scan as quick as the rest, if it has the shape of `image`.

        Without one, that is the latest scan's shape, or at first the sensor's usual shape.
        """
        if image is not None:
            self(image)
        self._network.warm_up()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self.process(self.sensor.unpack(image))

    @abstractmethod
    def process(self, scan: Scan) -> np.ndarray:
        """The result for a scan that is already unpacked."""

    def _method_of(self, network: Network) -> Forward:
        return network
