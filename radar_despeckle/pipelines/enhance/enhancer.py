"""The scan chain, on a recording's frames."""

import logging
from collections.abc import Iterable

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.external import ExternalOdometry
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper, as_edges
from radar_despeckle.pipelines.outputs import Output
from radar_despeckle.pipelines.scan import ScanPipeline, ScanResults

log = logging.getLogger(__name__)


class Enhancer:
    def __init__(
        self, recording: Recording, settings: ScanSettings, outputs: Iterable[Output], deskew: bool
    ) -> None:
        self.pipeline = ScanPipeline(**settings.values())
        self._networks = {output.network for output in outputs}
        for network in filter(None, self._networks):
            self.pipeline.stage(network)
        self._motion = _read_motion(recording) if deskew else None

    def results(self, frame: Frame, journal: Journal | None = None) -> ScanResults:
        """With a `journal`, the networks' results are kept for a resumed run."""
        results = self.pipeline.begin(frame.read(), frame.stamp)
        results.twist = self._twist(frame)
        if journal and Despeckler in self._networks:
            image = journal.remembered(f"{frame.name}.despeckled", lambda: results.despeckled)
            if "despeckled_scan" not in vars(results):
                results.despeckled_scan = results.raw.with_image(image)
        if journal and EdgeMapper in self._networks:
            image = journal.remembered(f"{frame.name}.edges", lambda: results.edges)
            if "edge_scan" not in vars(results):
                results.edge_scan = as_edges(results.raw).with_image(image)
        return results

    def _twist(self, frame: Frame) -> Twist:
        if self._motion is None:
            return Twist()
        twist = self._motion.at(frame.stamp or 0, self.pipeline.settings.mount)
        if not twist.tracking:
            log.warning("%s: no odometry near its stamp, so it is not compensated", frame.name)
        return twist.twist


def _read_motion(recording: Recording) -> ExternalOdometry:
    history, samples = ExternalOdometry(), 0
    for stamp, twist, pose in recording.velocities():
        with recording.skipping_failure(f"the odometry at {stamp}"):
            history.add(stamp, twist, pose)
            samples += 1
    if not samples:
        raise RadarError(f"{recording.path} holds no odometry to compensate motion with")
    return history
