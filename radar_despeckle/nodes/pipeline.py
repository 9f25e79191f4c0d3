"""The processing nodes in one process."""

from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes.despeckler import DespecklerNode
from radar_despeckle.nodes.detector import DetectorNode
from radar_despeckle.nodes.edge_mapper import EdgeMapperNode
from radar_despeckle.nodes.fuser import FuserNode
from radar_despeckle.nodes.navtech_converter import NavtechConverterNode
from radar_despeckle.nodes.odometry import OdometryNode


def main() -> None:
    run(OdometryNode, NavtechConverterNode, DespecklerNode, EdgeMapperNode, DetectorNode, FuserNode)


if __name__ == "__main__":
    main()
