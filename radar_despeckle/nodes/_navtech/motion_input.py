"""Listens to an odometry or twist topic, of whichever type it turns out to be."""

import threading
import time
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.message_fields import MOTION_TYPES, decode_twist, header_stamp
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.geometry.twist_history import MountSettings, TwistHistory
from radar_despeckle.nodes._base.diagnostics import Health
from radar_despeckle.nodes._base.messages import message_class
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.poll import Poll
from radar_despeckle.nodes._base.qos import checked_topic


class MotionInput:
    def __init__(self, node: SettingsNode, topic: str, health: Health) -> None:
        self._node, self._topic, self._health = node, topic, health
        self._full_name = checked_topic(node, topic)
        self._lock = threading.Lock()
        self._history = TwistHistory(capacity=5000)
        self._stamped = True
        self._poll = Poll(node, 0.25, lambda: bool(self._offered_type()), self._subscribe)

    def twist_at(self, stamp: int, mount: MountSettings) -> Twist:
        """The radar's twist, or standing still, with a warning, if none is known."""
        with self._lock:
            twist = self._history.at(stamp if self._stamped else time.monotonic_ns(), mount)
        if twist is None:
            self._health.warn(
                f"no odometry or twist on {self._full_name} near the scan's stamp: not compensated"
            )
        return twist or Twist()

    def _offered_type(self) -> str:
        publishers = self._node.get_publishers_info_by_topic(self._full_name)
        return next((p.topic_type for p in publishers if p.topic_type in MOTION_TYPES), "")

    def _subscribe(self) -> None:
        if kind := self._offered_type():
            self._poll.stop()
            qos = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._node.create_subscription(message_class(kind), self._topic, self._receive, qos)

    def _receive(self, message: Any) -> None:
        self._stamped = hasattr(message, "header")  # a bare Twist counts from when it arrives
        stamp = header_stamp(message.header) if self._stamped else time.monotonic_ns()
        try:
            with self._lock:
                self._history.add(stamp, decode_twist(message))
        except RadarError:
            self._health.warn(f"ignored an impossible velocity on {self._full_name}")
