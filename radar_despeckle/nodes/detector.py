"""Publishes the reflectors in each raw or despeckled scan as a point cloud."""

from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header

from radar_despeckle import topics
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.stages.detector import Detector, DetectorSettings
from radar_despeckle.nodes._base.messages import cloud_message
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode
from radar_despeckle.nodes._navtech.settings import DetectorNodeSettings


class DetectorNode(ScanNode[DetectorNodeSettings]):
    def __init__(self, node_name: str = "detector", **kwargs: Any) -> None:
        super().__init__(
            node_name, DetectorNodeSettings, {topics.DETECTIONS: PointCloud2}, **kwargs
        )

    def configure(self, settings: DetectorNodeSettings) -> None:
        self._detector = Detector(**settings.only(DetectorSettings))

    def subscribe(
        self, settings: DetectorNodeSettings, callback: Callable[[bytes], None]
    ) -> MatchingSubscription:
        if not settings.despeckled:
            return super().subscribe(settings, callback)
        # Listening makes the despeckler work, so it waits until someone wants detections.
        return MatchingSubscription(
            self, Image, topics.DESPECKLED_POLAR, callback, wanted=self.wants, poll_seconds=0.25
        )

    def process(self, scan: Scan, header: Header) -> None:
        points = self._detector.process(scan, self.twist(header))
        self.outputs[topics.DETECTIONS].publish(cloud_message(points, header))


def main() -> None:
    run(DetectorNode)


if __name__ == "__main__":
    main()
