"""Listens to an odometry or twist topic, of whichever type it turns out to be."""

import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.message_fields import MOTION_TYPES, decode_motion, header_stamp
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.navtech.odometry.external import ExternalOdometry
from radar_despeckle.navtech.settings import MountSettings
from radar_despeckle.nodes._base.diagnostics import Health
from radar_despeckle.nodes._base.messages import message_class
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.poll import Poll
from radar_despeckle.nodes._base.qos import checked_topic

_RECENT = 60_000_000  # nanoseconds within which a sample is not worth waiting for another


class MotionInput:
    """It listens to our own odometry only while `wanted()`, since that sets its node to work."""

    def __init__(
        self, node: SettingsNode, topic: str, health: Health, wanted: Callable[[], bool]
    ) -> None:
        self._node, self._unresolved, self._health, self._wanted = node, topic, health, wanted
        self.topic, self.frame = checked_topic(node, topic), ""  # that of the poses, if any
        self._arrived = threading.Condition()
        self._history = ExternalOdometry(capacity=5000)
        self._stamped = True
        self._type = ""
        self._subscription: Any = None
        Poll(node, 0.25, lambda: self._needed_type() != self._type, self._subscribe)

    def estimate_at(self, stamp: int, mount: MountSettings, patience: float = 0.0) -> Estimate:
        """Waits up to `patience` seconds for a sample of that moment."""
        with self._arrived:
            if not self._stamped:
                return self._history.at(time.monotonic_ns(), mount)
            if self._type:
                self._arrived.wait_for(lambda: self._history.age(stamp) < _RECENT, patience)
            return self._history.at(stamp, mount)

    def _needed_type(self) -> str:
        if self.topic.endswith(topics.ODOMETRY) and not self._wanted():
            return ""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        return next((p.topic_type for p in publishers if p.topic_type in MOTION_TYPES), self._type)

    def _subscribe(self) -> None:
        if (kind := self._needed_type()) == self._type:
            return
        if self._type:
            self._node.destroy_subscription(self._subscription)
        self._type = kind
        if kind:
            qos = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._subscription = self._node.create_subscription(
                message_class(kind), self._unresolved, self._receive, qos
            )

    def _receive(self, message: Any) -> None:
        self._stamped = hasattr(message, "header")  # a bare Twist counts from when it arrives
        stamp = header_stamp(message.header) if self._stamped else time.monotonic_ns()
        self.frame = message.header.frame_id if hasattr(message, "pose") else ""
        try:
            with self._arrived:
                self._history.add(stamp, *decode_motion(message))
                self._arrived.notify_all()
        except RadarError:
            self._health.warn(f"ignored an impossible velocity on {self.topic}")
