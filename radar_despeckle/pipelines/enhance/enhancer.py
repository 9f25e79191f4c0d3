"""Everything that the nodes publish for a scan, computed offline."""

import logging
from collections.abc import Callable

import numpy as np
from pydantic import Field

import radar_despeckle
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.geometry.twist_history import MountSettings, TwistHistory
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.stages.detector import Detector
from radar_despeckle.navtech.stages.network_settings import (
    DespecklerSettings,
    EdgeSettings,
    NetworkSettings,
)
from radar_despeckle.navtech.stages.polar_to_cartesian import CartesianSettings, cartesian_view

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
        self.detector = Detector(**settings.only(SensorSettings))
        self.despeckler = radar_despeckle.Despeckler(**settings.only(DespecklerSettings))
        device = {"device": self.despeckler.device}
        self.to_cartesian = cartesian_view(**settings.only(CartesianSettings), **device)
        self._sensors = [self.sensor, self.detector.sensor, self.despeckler.sensor]
        if edges:
            self.edge_mapper = radar_despeckle.EdgeMapper(
                **settings.only(NetworkSettings) | device,
                **settings.only(EdgeSettings),
                model=settings.edge_model,
            )
            self._sensors.append(self.edge_mapper.sensor)
        self._motion = _read_motion(recording) if settings.compensate_motion else None

    def hold_scale(self, sample: np.ndarray) -> None:
        """Let scans of an unclear scale take this one's, whichever thread comes first."""
        for sensor in self._sensors:
            sensor.unpack(sample)

    def twist(self, frame: Frame) -> Twist:
        if self._motion is None:
            return Twist()
        twist = self._motion.at(frame.stamp or 0, self.settings)
        if twist is None:
            log.warning("%s: no odometry near its stamp, so it is not compensated", frame.name)
        return twist or Twist()


class Products:
    """One scan's results. With a `journal`, the networks' are kept for a resumed run."""

    def __init__(self, enhancer: Enhancer, frame: Frame, journal: Journal | None = None) -> None:
        self.enhancer, self.frame, self._journal = enhancer, frame, journal
        self.raw, self._twist = frame.read(), enhancer.twist(frame)
        self.despeckled = self._network("despeckled", enhancer.despeckler)

    def edges(self) -> np.ndarray:
        return self._network("edges", self.enhancer.edge_mapper)

    def cartesian(self, polar: np.ndarray) -> np.ndarray:
        return self.enhancer.to_cartesian(polar, self._twist, self.frame.stamp)

    def detections(self) -> np.ndarray:
        return self.enhancer.detector(self.despeckled, self._twist, self.frame.stamp)

    def _network(self, kind: str, pipeline: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if self._journal is None:
            return pipeline(self.raw)
        return self._journal.remembered(f"{self.frame.name}.{kind}", lambda: pipeline(self.raw))


def _read_motion(recording: Recording) -> TwistHistory:
    history, samples = TwistHistory(), 0
    for stamp, twist in recording.velocities():
        with recording.skipping_failure(f"the odometry at {stamp}"):
            history.add(stamp, twist)
            samples += 1
    if not samples:
        raise RadarError(f"{recording.path} holds no odometry to compensate motion with")
    return history
