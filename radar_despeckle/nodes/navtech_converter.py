"""Polar scans to bird's-eye images."""

from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode


class NavtechConverterNode(ScanNode):
    NAME = "navtech_converter"
    STAGES = (PolarToCartesian,)


def main() -> None:
    run(NavtechConverterNode)


if __name__ == "__main__":
    main()
