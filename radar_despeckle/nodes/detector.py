"""Publishes the reflectors in each raw or despeckled scan as a point cloud."""

from sensor_msgs.msg import Image

from radar_despeckle import topics
from radar_despeckle.navtech.stages.detector import Detector
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode
from radar_despeckle.nodes._navtech.settings import ScanNodeSettings
from radar_despeckle.pipelines.scan import ScanResults


class DetectorNode(ScanNode):
    NAME = "detector"
    STAGES = (Detector,)

    def subscribe(self, settings: ScanNodeSettings) -> MatchingSubscription:
        if not settings.scan.detector.despeckled:
            return super().subscribe(settings)
        # Listening makes the despeckler work, so it waits until someone wants detections.
        topic = topics.DESPECKLED_POLAR
        return MatchingSubscription(
            self, Image, topic, self.receive, wanted=self.wanted, poll_seconds=0.25
        )

    def process(self, results: ScanResults, stamp: int, frame_id: str) -> None:
        results.despeckled_scan = results.raw  # where that is wanted, it is what came in
        super().process(results, stamp, frame_id)


def main() -> None:
    run(DetectorNode)


if __name__ == "__main__":
    main()
