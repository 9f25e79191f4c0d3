"""Publishes each scan's edge map."""

from radar_despeckle import topics
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode
from radar_despeckle.nodes._navtech.settings import ScanNodeSettings
from radar_despeckle.pipelines.scan import ScanResults


class EdgeMapperNode(ScanNode):
    NAME = "edge_mapper"
    STAGES = EdgeMapper, PolarToCartesian
    OWN_PARAMETERS = ("fused",)

    @classmethod
    def declared_parameters(cls) -> dict[str, str]:
        """This node has one model, so its parameter is plain `model`."""
        declared = super().declared_parameters()
        declared["model"] = declared.pop("edge_model")
        return declared

    def subscribe(self, settings: ScanNodeSettings) -> MatchingSubscription:
        if settings.scan.fused:
            return self.subscribe_while_wanted(topics.FUSED_POLAR)
        return super().subscribe(settings)

    def process(self, results: ScanResults, stamp: int, frame_id: str) -> None:
        results.fused_scan = results.raw  # if that is wanted, it came in
        super().process(results, stamp, frame_id)


def main() -> None:
    run(EdgeMapperNode)


if __name__ == "__main__":
    main()
