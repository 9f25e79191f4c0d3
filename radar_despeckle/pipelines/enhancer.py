"""Everything that the nodes publish for a scan, computed offline and only when asked for."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

import radar_despeckle
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.records import Frame, Recording
from radar_despeckle.navtech.motion import Twist
from radar_despeckle.navtech.sensors import Sensor, SensorSettings
from radar_despeckle.navtech.twist_history import MountSettings, TwistHistory
from radar_despeckle.pipelines.detector import Detector
from radar_despeckle.pipelines.network_settings import (
    DespecklerSettings,
    EdgeSettings,
    NetworkSettings,
)
from radar_despeckle.pipelines.polar_to_cartesian import CartesianSettings, cartesian_view

log = logging.getLogger(__name__)


class EnhanceSettings(MountSettings, CartesianSettings, EdgeSettings, DespecklerSettings):
    edge_model: str = Field(
        default="", description="A bundled DGGNet's name or a path. Empty takes the sensor's."
    )
    compensate_motion: bool = Field(
        default=False, description="Take the smear out, by the recording's odometry."
    )


class Enhancer:
    def __init__(self, recording: Recording, settings: EnhanceSettings, edges: bool) -> None:
        self.settings, self.sensor = settings, Sensor(settings)
        self.to_cartesian = cartesian_view(**settings.only(CartesianSettings))
        self.detector = Detector(**settings.only(SensorSettings))
        self.despeckler = radar_despeckle.Despeckler(**settings.only(DespecklerSettings))
        if edges:
            self.edge_mapper = radar_despeckle.EdgeMapper(
                **settings.only(NetworkSettings) | {"device": self.despeckler.device},
                **settings.only(EdgeSettings),
                model=settings.edge_model,
            )
        self._motion = _read_motion(recording) if settings.compensate_motion else None

    def twist(self, frame: Frame) -> Twist:
        if self._motion is None:
            return Twist()
        twist = self._motion.at(frame.stamp or 0, self.settings)
        if twist is None:
            log.warning("%s: no odometry near its stamp, so it is not compensated", frame.name)
        return twist or Twist()


@dataclass
class Products:
    """One scan's results. With a `journal`, the networks' are kept for a resumed run."""

    enhancer: Enhancer
    frame: Frame
    journal: Journal | None = None

    @cached_property
    def raw(self) -> np.ndarray:
        return self.frame.read()

    @cached_property
    def despeckled(self) -> np.ndarray:
        return self._network("despeckled", self.enhancer.despeckler)

    @cached_property
    def edges(self) -> np.ndarray:
        return self._network("edges", self.enhancer.edge_mapper)

    @cached_property
    def twist(self) -> Twist:
        return self.enhancer.twist(self.frame)

    def cartesian(self, polar: np.ndarray) -> np.ndarray:
        return self.enhancer.to_cartesian(polar, self.twist)

    def detections(self) -> np.ndarray:
        return self.enhancer.detector(self.despeckled, self.twist)

    def _network(self, kind: str, pipeline: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if self.journal is None:
            return pipeline(self.raw)
        return self.journal.remembered(f"{self.frame.name}.{kind}", lambda: pipeline(self.raw))


def _read_motion(recording: Recording) -> TwistHistory:
    history, samples = TwistHistory(), 0
    for stamp, twist in recording.velocities():
        with recording.skipping_failure(f"the odometry at {stamp}"):
            history.add(stamp, twist)
            samples += 1
    if not samples:
        raise RadarError(f"{recording.path} holds no odometry to compensate motion with")
    return history
