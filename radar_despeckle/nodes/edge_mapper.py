"""Publishes each scan's edge map."""

from typing import Any

import radar_despeckle
from radar_despeckle import topics
from radar_despeckle.nodes.network_node import NetworkNode
from radar_despeckle.nodes.runner import run
from radar_despeckle.nodes.settings import EdgeMapperNodeSettings
from radar_despeckle.pipelines.network_settings import EdgeMapperSettings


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
