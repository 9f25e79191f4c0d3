"""Publishes each scan's edge map."""

from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode


class EdgeMapperNode(ScanNode):
    NAME = "edge_mapper"
    STAGES = EdgeMapper, PolarToCartesian

    @classmethod
    def declared_parameters(cls) -> dict[str, str]:
        """This node has one model, so its parameter is plain `model`."""
        declared = super().declared_parameters()
        declared["model"] = declared.pop("edge_model")
        return declared


def main() -> None:
    run(EdgeMapperNode)


if __name__ == "__main__":
    main()
