"""A node that runs a network on each scan, and publishes the result in polar and Cartesian form."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, TypeVar

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.stages.polar_to_cartesian import CartesianSettings, cartesian_view
from radar_despeckle.nodes._base.messages import image_message
from radar_despeckle.nodes._navtech.scan_node import ScanNode
from radar_despeckle.nodes._navtech.settings import ConverterNodeSettings

if TYPE_CHECKING:
    from radar_despeckle.navtech.stages.network_stage import NetworkPipeline

S = TypeVar("S", bound=ConverterNodeSettings)


class NetworkNode(ScanNode[S]):
    _pipeline: "NetworkPipeline"
    _latest: Scan | None = None  # since the sensor's settings changed

    def __init__(
        self, node_name: str, group: type[S], polar: str, cartesian: str, **kwargs: Any
    ) -> None:
        self._polar, self._cartesian = polar, cartesian
        super().__init__(node_name, group, {polar: Image, cartesian: Image}, **kwargs)

    @abstractmethod
    def build(self, settings: S) -> "NetworkPipeline": ...

    def configure(self, settings: S) -> None:
        import torch  # takes seconds, in which Ctrl-C must already be handled

        pipeline = getattr(self, "_pipeline", None)
        if pipeline is None or settings.only(type(pipeline.settings)) != dict(pipeline.settings):
            pipeline = self.build(settings)
        to_cartesian = cartesian_view(**settings.only(CartesianSettings), device=pipeline.device)
        torch.set_num_threads(settings.threads)
        if self._latest and settings.only(SensorSettings) != self.settings.only(SensorSettings):
            self._latest = None
        if self._latest:
            pipeline.process(self._latest)
        pipeline.warm_up()
        self._pipeline, self._to_cartesian, self.device = pipeline, to_cartesian, pipeline.device
        reason = pipeline.runtime.reason if pipeline.device == "cpu" else ""
        self.health.standing_warning = reason and f"running on the CPU: {reason}"

    def process(self, scan: Scan, header: Header) -> None:
        polar = self._pipeline.process(scan)
        if self.wants(self._polar):
            self.outputs[self._polar].publish(image_message(polar, header))
        if self.wants(self._cartesian):
            cartesian = self._to_cartesian(polar, self.twist(header), scan.stamp)
            self.outputs[self._cartesian].publish(image_message(cartesian, header))
        first, self._latest = self._latest is None, scan
        if first:  # only now is the real shape known, and the next scan is a turn away
            self._pipeline.warm_up()

    def _details(self) -> dict[str, object]:
        runtime = self._pipeline.runtime
        return super()._details() | {"runtime": runtime.name, "stepped_down": runtime.reason}
