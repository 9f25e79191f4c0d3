"""Publishes each scan's edge map."""

from typing import Any

import radar_despeckle
from radar_despeckle import topics
from radar_despeckle.navtech.stages.network_settings import EdgeMapperSettings
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.network_node import NetworkNode
from radar_despeckle.nodes._navtech.settings import EdgeMapperNodeSettings


class EdgeMapperNode(NetworkNode[EdgeMapperNodeSettings]):
    def __init__(self, node_name: str = "edge_mapper", **kwargs: Any) -> None:
        outputs = topics.EDGES_POLAR, topics.EDGES_CARTESIAN
        super().__init__(node_name, EdgeMapperNodeSettings, *outputs, **kwargs)

    def build(self, settings: EdgeMapperNodeSettings) -> "radar_despeckle.EdgeMapper":
        return radar_despeckle.EdgeMapper(**settings.only(EdgeMapperSettings))


def main() -> None:
    run(EdgeMapperNode)


if __name__ == "__main__":
    main()
