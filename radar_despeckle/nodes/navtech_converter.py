"""Polar scans to bird's-eye images."""

from typing import Any

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from radar_despeckle import topics
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.stages.polar_to_cartesian import CartesianSettings, cartesian_view
from radar_despeckle.nodes._base.messages import image_message
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode
from radar_despeckle.nodes._navtech.settings import ConverterNodeSettings


class NavtechConverterNode(ScanNode[ConverterNodeSettings]):
    def __init__(self, node_name: str = "navtech_converter", **kwargs: Any) -> None:
        super().__init__(node_name, ConverterNodeSettings, {topics.CARTESIAN: Image}, **kwargs)

    def configure(self, settings: ConverterNodeSettings) -> None:
        self._to_cartesian = cartesian_view(**settings.only(CartesianSettings))

    def process(self, scan: Scan, header: Header) -> None:
        cartesian = self._to_cartesian.process(scan, self.twist(header))
        self.outputs[topics.CARTESIAN].publish(image_message(cartesian, header))


def main() -> None:
    run(NavtechConverterNode)


if __name__ == "__main__":
    main()
