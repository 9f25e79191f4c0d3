"""Publishes each scan's peaks as a point cloud, and its first obstacles as a laser scan."""

from radar_despeckle import topics
from radar_despeckle.navtech.stages.detector import Detector
from radar_despeckle.navtech.stages.free_space import FreeSpace
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode
from radar_despeckle.nodes._navtech.settings import ScanNodeSettings
from radar_despeckle.pipelines.scan import ScanResults


class DetectorNode(ScanNode):
    NAME = "detector"
    STAGES = Detector, FreeSpace
    OWN_PARAMETERS = ("fused",)

    def subscribe(self, settings: ScanNodeSettings) -> MatchingSubscription:
        if settings.scan.fused:
            return self.subscribe_while_wanted(topics.FUSED_POLAR)
        if settings.scan.detector.despeckled:
            return self.subscribe_while_wanted(topics.DESPECKLED_POLAR)
        return super().subscribe(settings)

    def process(self, results: ScanResults, stamp: int, frame_id: str) -> None:
        results.despeckled_scan = results.fused_scan = results.raw  # whichever is wanted came in
        super().process(results, stamp, frame_id)


def main() -> None:
    run(DetectorNode)


if __name__ == "__main__":
    main()
