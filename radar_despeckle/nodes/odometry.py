"""Publishes the vehicle's motion, measured from the radar's scans alone."""

from radar_despeckle.navtech.settings import FrameSettings
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.scan_node import ScanNode
from radar_despeckle.pipelines.outputs import Output
from radar_despeckle.pipelines.scan import ScanResults


class OdometryNode(ScanNode):
    NAME = "odometry"
    OWN_PARAMETERS = (*FrameSettings.parameters(), "odometry_tf")

    @classmethod
    def declared_parameters(cls) -> dict[str, str]:
        declared = super().declared_parameters()
        del declared["motion_topic"]  # it measures its own
        return declared

    def outputs(self) -> list[Output]:
        return [o for o in super().outputs() if o.name != "tf" or self.settings.odometry_tf]

    def process(self, results: ScanResults, stamp: int, frame_id: str) -> None:
        super().process(results, stamp, frame_id)
        if not results.estimate.tracking and self.health.counts["published"]:
            self.health.count("lost")
            self.health.warn(f"lost: {results.estimate.problem}")


def main() -> None:
    run(OdometryNode)


if __name__ == "__main__":
    main()
