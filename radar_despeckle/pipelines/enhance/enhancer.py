"""The scan chain on a recording's frames, several at a time."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.navtech.odometry.external import ExternalOdometry
from radar_despeckle.navtech.odometry.odometry import FIRST_SCAN
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper, as_edges
from radar_despeckle.navtech.stages.network_stage import NetworkStage
from radar_despeckle.pipelines.outputs import Output
from radar_despeckle.pipelines.scan import IN_ORDER, ScanPipeline, ScanResults, parts_behind

T = TypeVar("T")
OdometrySource = Literal["auto", "radar", "recording"]
ResultsOf = Callable[[Frame], ScanResults]
Networks = dict[str, list[NetworkStage]]  # those that are loaded, by sensor
log = logging.getLogger(__name__)


class Turn:
    """One frame's place in the queue for odometry and fusion."""

    def __init__(self, before: "Turn | None") -> None:
        self._over: threading.Event = threading.Event()
        self._due = before._over if before else None

    def wait(self) -> None:
        if self._due:
            self._due.wait()

    def pass_on(self) -> None:
        self.wait()
        self._over.set()


class _NewDrive(ScanPipeline):
    """A pipeline that remembers no scan, with networks that are already loaded."""

    def __init__(self, settings: ScanSettings, networks: Iterable[NetworkStage]) -> None:
        super().__init__(**settings.values())
        self._stages.update((type(network), network) for network in networks)


class Enhancer:
    """The networks run ahead on any thread. The stages with a memory take the frames in turn."""

    def __init__(
        self,
        recording: Recording,
        settings: ScanSettings,
        outputs: list[Output],
        by_radar: bool,
        first_scan: np.ndarray,
        networks: Networks,
    ) -> None:
        """It takes its networks from `networks`, and leaves there any that it loads."""
        self.pipeline = _NewDrive(settings, networks.get(settings.radar.sensor, ()))
        # Scans of an unclear scale then take this one's, whichever thread comes first.
        self.pipeline.sensor.unpack(first_scan)
        self.first_pixels = first_scan.size
        wanted = {output.part for output in outputs}
        if any(output.is_cartesian for output in outputs):
            wanted.add("twist")
        self._parts = parts_behind(wanted, settings)
        for part, network in (("despeckled_scan", Despeckler), ("edge_scan", EdgeMapper)):
            if part in self._parts:
                self.pipeline.stage(network)
        networks[settings.radar.sensor] = self.pipeline.networks()
        external = "estimate" in self._parts and not by_radar
        self._odometry = _read_odometry(recording) if external else None
        self.in_order = [part for part in IN_ORDER if part in self._parts]
        if self._odometry and self.in_order == ["estimate"]:
            self.in_order = []

    def turns(self, items: Iterable[T]) -> Iterator[tuple[T, Turn]]:
        turn = None
        for item in items:
            turn = Turn(turn if self.in_order else None)
            yield item, turn

    def results(self, frame: Frame, turn: Turn, journal: Journal | None = None) -> ScanResults:
        """With a `journal`, the networks' results are kept for a resumed run."""
        results = self.pipeline.begin(frame.read(), frame.stamp)
        if self._odometry:
            results.estimate = self._odometry.at(frame.stamp or 0, results.settings.mount)

        def remember(kind: str, part: str, like: Scan) -> None:
            if journal and part in self._parts:
                image = journal.remembered(f"{frame.name}.{kind}", lambda: getattr(results, kind))
                if part not in vars(results):  # it was not computed, but read
                    setattr(results, part, like.with_image(image))

        remember("despeckled", "despeckled_scan", results.raw)
        if "fused_scan" in self._parts:
            _ = results.despeckled_scan
        turn.wait()
        for part in self.in_order:
            getattr(results, part)
        turn.pass_on()
        remember("edges", "edge_scan", as_edges(results.raw))
        if "estimate" in self._parts and results.estimate.problem not in ("", FIRST_SCAN):
            log.warning("%s: its motion is unknown: %s", frame.name, results.estimate.problem)
        return results


def _read_odometry(recording: Recording) -> ExternalOdometry:
    odometry, samples = ExternalOdometry(), 0
    for stamp, twist, pose in recording.velocities():
        with recording.skipping_failure(f"the odometry at {stamp}"):
            odometry.add(stamp, twist, pose)
            samples += 1
    if not samples:
        raise RadarError(f"{recording.path} holds no odometry: leave out --odometry recording")
    return odometry
