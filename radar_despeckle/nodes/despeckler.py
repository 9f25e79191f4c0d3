"""Despeckles scans."""

from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode


class DespecklerNode(ScanNode):
    NAME = "despeckler"
    STAGES = Despeckler, PolarToCartesian


def main() -> None:
    run(DespecklerNode)


if __name__ == "__main__":
    main()
