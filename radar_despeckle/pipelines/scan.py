"""A scan's chain of stages, which the library, `enhance` and the nodes all run."""

import threading
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np

from radar_despeckle.lazy import lazy
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.detector import Detector
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
from radar_despeckle.navtech.stages.network_stage import NetworkStage
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.navtech.stages.stage import Stage

S = TypeVar("S", bound=Stage)


class ScanResults:
    """What the chain makes of one scan. Each part is computed when it is first read."""

    def __init__(self, pipeline: "ScanPipeline", raw: Scan, twist: Twist) -> None:
        self._stage, self.settings = pipeline.stage, pipeline.settings
        self.raw, self.twist = raw, twist

    @lazy
    def despeckled_scan(self) -> Scan:
        return self._stage(Despeckler).process(self.raw)

    @lazy
    def edge_scan(self) -> Scan:
        return self._stage(EdgeMapper).process(self.raw)

    @lazy
    def detections(self) -> np.ndarray:
        scan = self.despeckled_scan if self.settings.detector.despeckled else self.raw
        return self._stage(Detector).process(scan, self.twist)

    def cartesian(self, scan: Scan) -> np.ndarray:
        """One of this result's scans from above. With the sensor `image` it is that already."""
        return (
            self._stage(PolarToCartesian).process(scan, self.twist) if scan.polar else scan.image()
        )

    @property
    def despeckled(self) -> np.ndarray:
        return self.despeckled_scan.image()

    @property
    def edges(self) -> np.ndarray:
        return self.edge_scan.image()


class ScanPipeline:
    """Call it with each scan. It takes every stage's keywords, and builds a stage when needed."""

    def __init__(self, sensor: str = "radiate", **settings: Any) -> None:
        self.settings = ScanSettings.of(sensor=sensor, **settings)
        self.sensor = Sensor(self.settings.radar)
        self._stages: dict[type[Stage], Stage] = {}
        self._building = threading.Lock()

    def __call__(
        self, image: np.ndarray, stamp: int | None = None, twist: Sequence[float] = Twist()
    ) -> ScanResults:
        """`stamp` is in nanoseconds. `twist`, the radar's, deskews all but the polar results."""
        return ScanResults(self, self.sensor.unpack(image, stamp), Twist(*twist))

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
        pipeline._stages = {
            kind: stage
            for kind, stage in self._stages.items()
            if settings.only(*kind.GROUPS) == self.settings.only(*kind.GROUPS)
            and kind is not PolarToCartesian  # its device may have changed
        }
        return pipeline
