"""Despeckles scans."""

from typing import Any

import radar_despeckle
from radar_despeckle import topics
from radar_despeckle.navtech.stages.network_settings import DespecklerSettings
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.network_node import NetworkNode
from radar_despeckle.nodes._navtech.settings import DespecklerNodeSettings


class DespecklerNode(NetworkNode[DespecklerNodeSettings]):
    def __init__(self, node_name: str = "despeckler", **kwargs: Any) -> None:
        outputs = topics.DESPECKLED_POLAR, topics.DESPECKLED_CARTESIAN
        super().__init__(node_name, DespecklerNodeSettings, *outputs, **kwargs)

    def build(self, settings: DespecklerNodeSettings) -> "radar_despeckle.Despeckler":
        return radar_despeckle.Despeckler(**settings.only(DespecklerSettings))


def main() -> None:
    run(DespecklerNode)


if __name__ == "__main__":
    main()
