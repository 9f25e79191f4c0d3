"""A scan's chain of stages, which the library, `enhance` and the nodes all run."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.lazy import lazy
from radar_despeckle.navtech.fusion.fusion import Fusion
from radar_despeckle.navtech.geometry.cartesian import Grid
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.occupancy.occupancy_map import Occupancy, OccupancyMap
from radar_despeckle.navtech.odometry.clock import Tick
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.odometry.odometry import Odometry
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.detector import Detector, Peaks
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
from radar_despeckle.navtech.stages.free_space import FreeSpace, Ranges
from radar_despeckle.navtech.stages.network_stage import NetworkStage
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.navtech.stages.stage import Stage
from radar_despeckle.navtech.stages.view import draw_view
from radar_despeckle.pipelines._backlog import Backlog

S = TypeVar("S", bound=Stage)
IN_ORDER = "estimate", "fused_scan", "occupancy"  # the parts that depend on earlier scans


class ScanResults:
    """What the chain makes of one scan. Each part is computed when it is first read."""

    def __init__(self, pipeline: "ScanPipeline", raw: Scan) -> None:
        self._pipeline, self._stage, self.settings = pipeline, pipeline.stage, pipeline.settings
        self.raw, self.odom_frame = raw, pipeline.settings.frames.odom_frame

    @lazy
    def despeckled_scan(self) -> Scan:
        return self._stage(Despeckler).process(self.raw)

    @lazy
    def estimate(self) -> Estimate:
        self._pipeline.backlog.catch_up("estimate", self)
        return self._pipeline.odometry.update(self.raw)

    @lazy
    def fused_scan(self) -> Scan:
        self._pipeline.backlog.catch_up("fused_scan", self)
        counts = self._pipeline.fusion.update(self.raw, self.despeckled_scan, self.estimate)
        return replace(self.raw, counts=counts)

    @lazy
    def edge_scan(self) -> Scan:
        return self._stage(EdgeMapper).process(self.fused_scan if self.settings.fused else self.raw)

    @lazy
    def peaks(self) -> Peaks:
        if self.settings.fused:
            return self._stage(Detector).peaks(self.fused_scan)
        despeckled = self.settings.detector.despeckled
        return self._stage(Detector).peaks(self.despeckled_scan if despeckled else self.raw)

    @lazy
    def detections(self) -> np.ndarray:
        return Detector.points(self.peaks, self.twist)

    @lazy
    def free_space(self) -> Ranges:
        return self._stage(FreeSpace).ranges(self.peaks, self.twist)

    @lazy
    def occupancy(self) -> Occupancy:
        self._pipeline.backlog.catch_up("occupancy", self)
        its_own = self._pipeline.map.detector.settings.detector
        shared = self.peaks if self.settings.fused and self.settings.detector == its_own else None
        return self._pipeline.mapped(self.fused_scan, self.estimate, shared)

    @lazy
    def twist(self) -> Twist:
        """What deskews all but the polar results."""
        return self.estimate.twist if self.settings.compensate_motion else Twist()

    def cartesian(self, scan: Scan) -> np.ndarray:
        """One of this result's scans from above. With the sensor `image` it is that already."""
        if not scan.polar:
            return scan.image()
        return self._stage(PolarToCartesian).process(scan, self.twist)

    def view(self, scan: Scan) -> np.ndarray:
        """`cartesian` for people: in colour, with range rings."""
        return draw_view(self.cartesian(scan), self.raw, self.grid if scan.polar else None)

    @property
    def grid(self) -> Grid:
        """The size and scale of `cartesian`."""
        return self._stage(PolarToCartesian).grid_of(self.raw)

    @property
    def despeckled(self) -> np.ndarray:
        return self.despeckled_scan.image()

    @property
    def edges(self) -> np.ndarray:
        return self.edge_scan.image()

    @property
    def fused(self) -> np.ndarray:
        return self.fused_scan.image()

    @property
    def pose(self) -> Pose:
        return self.estimate.pose


def parts_behind(parts: set[str], settings: ScanSettings) -> set[str]:
    """These attributes of `ScanResults`, and all that they read."""
    cleaned = {"despeckled_scan"} if settings.detector.despeckled else set()
    detector_input = {"twist", *({"fused_scan"} if settings.fused else cleaned)}
    reads = {
        "occupancy": {"fused_scan"},
        "detections": detector_input,
        "free_space": detector_input,
        "edge_scan": {"fused_scan"} if settings.fused else set(),
        "fused_scan": {"despeckled_scan", "estimate"},
        "twist": {"estimate"} if settings.compensate_motion else set(),
    }
    for part, inputs in reads.items():
        parts = parts | inputs if part in parts else parts
    return parts


class ScanPipeline:
    """Call it with a drive's scans, in order and from one thread. It takes every stage's keywords.

    A stage is built when it is first needed.
    """

    def __init__(self, sensor: str = "radiate", **settings: Any) -> None:
        self.settings = ScanSettings.of(sensor=sensor, **settings)
        self.sensor = Sensor(self.settings.radar)
        self._stages: dict[type[Stage], Stage] = {}
        self._building = threading.Lock()
        # All that is remembered from scan to scan. The vehicle starts at the origin.
        self.odometry = Odometry(start=Pose.of_mount(self.settings.mount))
        self.fusion = Fusion(self.settings.mount.mount_yaw)
        self.map, self.keeps_whole_map = OccupancyMap(self.settings), False
        self.backlog = Backlog()
        self._last_mapped: Tick | None = None

    def __call__(
        self,
        image: np.ndarray,
        stamp: int | None = None,
        twist: Sequence[float] | None = None,
        pose: Sequence[float] | None = None,
    ) -> ScanResults:
        """`stamp` is in nanoseconds. The radar's `twist` deskews the results, and together with
        its `pose` takes the place of the radar's own odometry."""
        results = self.begin(image, stamp)
        if twist is not None:
            results.twist = Twist(*twist).checked()
        if pose is not None:
            if twist is None:
                raise RadarError("a pose needs its twist, since the radar moves during the turn")
            results.estimate = Estimate.given(Pose(*pose), results.twist)
        if results.raw.polar:
            self.backlog.add(results)
        return results

    def begin(self, image: np.ndarray, stamp: int | None) -> ScanResults:
        """For any thread, of a caller that itself reads odometry and fusion in the scans' order."""
        return ScanResults(self, self.sensor.unpack(image, stamp))

    def mapped(self, scan: Scan, estimate: Estimate, peaks: Peaks | None = None) -> Occupancy:
        """The map round the radar. A rolling one starts afresh when stamps go backwards or jump."""
        last, self._last_mapped = self._last_mapped, Tick.of(scan, self._last_mapped)
        if last and not self._last_mapped.follows(last) and not self.keeps_whole_map:
            self.map = OccupancyMap(self.settings)
        self.map.update(scan, estimate, peaks)
        return self.map.around()

    def keep_whole_map(self) -> None:
        """From here on, `map.whole()` has everything that was mapped."""
        self.map, self.keeps_whole_map = OccupancyMap(self.settings, keep_all=True), True

    def stage(self, kind: type[S]) -> S:
        with self._building:
            if kind not in self._stages:
                settings = self.settings.only(*kind.GROUPS)
                if kind is PolarToCartesian:  # on the GPU if a network is
                    settings["device"] = next((n.device for n in self.networks()), "cpu")
                self._stages[kind] = kind(**settings)
            return cast(S, self._stages[kind])

    def networks(self) -> list[NetworkStage]:
        """The stages built so far that run one."""
        return [stage for stage in [*self._stages.values()] if isinstance(stage, NetworkStage)]

    def changed(self, settings: ScanSettings) -> "ScanPipeline":
        """A pipeline with other settings, which keeps each stage that they do not concern."""
        pipeline = ScanPipeline(**settings.values())
        if settings.radar == self.settings.radar:
            pipeline.sensor = self.sensor
        if (settings.radar, settings.mount) == (self.settings.radar, self.settings.mount):
            pipeline.odometry, pipeline.fusion = self.odometry, self.fusion
            same_footprint = settings.detector.footprint == self.settings.detector.footprint
            if settings.map == self.settings.map and same_footprint:
                pipeline.map = self.map
        pipeline._stages = {
            kind: stage
            for kind, stage in self._stages.items()
            if settings.only(*kind.GROUPS) == self.settings.only(*kind.GROUPS)
            and kind is not PolarToCartesian  # its device may have changed
        }
        return pipeline
