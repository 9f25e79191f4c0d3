"""Publishes a recording as the live sensors would."""

import math
import threading
import time
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from radar_despeckle import topics
from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.bags.codec import Codec, Topic
from radar_despeckle.formats.bags.message_fields import time_fields
from radar_despeckle.formats.bags.playback import open_playback
from radar_despeckle.nodes._base.messages import message_class
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.qos import checked_topic, reliable_publisher
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.settings import PlayerSettings
from radar_despeckle.pipelines import outputs

_CLOCK_SECONDS = 0.02  # a faster /clock costs every Python node that follows it
_DISCOVERY_SECONDS, _WAIT_SECONDS, _LOOP_GAP_SECONDS = 1.0, 30.0, 0.25
# What the running nodes publish themselves.
_ROS_TOPICS = ("/clock", "/rosout", "/parameter_events", "/diagnostics")
_NOT_REPLAYED = (*_ROS_TOPICS, *(f"/{name}" for name in outputs.TOPICS + topics.GPR_OUTPUTS))
_GPR_DEPTH = 1000  # survey data, of which none may be overwritten


class PlayerNode(SettingsNode[PlayerSettings]):
    def __init__(self, node_name: str = "player", **kwargs: Any) -> None:
        fixed = set(PlayerSettings.model_fields) - {"rate", "loop"}
        super().__init__(node_name, PlayerSettings, fixed, **kwargs)
        settings = self.settings
        for topic in (settings.scan_topic, settings.fix_topic):
            checked_topic(self, topic)
        in_bag = "" if settings.scan_topic == topics.POLAR else settings.scan_topic
        source = Path(settings.source).expanduser()
        self._playback = open_playback(source, in_bag, Codec(), settings.simulate_gpr)
        self._scans = (
            reliable_publisher(self, Image, topics.GPR_SCAN, _GPR_DEPTH)
            if self._playback.gpr_only
            else reliable_publisher(self, Image, settings.scan_topic)
        )
        self._others = {t: self._publisher_for(t) for t in self._playback.side_topics}
        self._time = self.create_publisher(Clock, "/clock", 1) if settings.publish_clock else None
        self._stop, self._failure, self._last_tick = threading.Event(), "", -math.inf
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._thread.start()
        self.cleanup.callback(self._thread.join)
        self.cleanup.callback(self._stop.set)  # the last added runs first

    def finished(self) -> bool:
        if self._failure:
            raise RadarError(self._failure)
        return not self._thread.is_alive() and not self._failure

    def _publisher_for(self, topic: Topic) -> Any:
        if f"/{topic.name}".endswith(_NOT_REPLAYED):
            return None
        # Relative, so that a namespace applies; tf2 listens only on the global names.
        name = topic.name if topic.name in ("/tf", "/tf_static") else topic.name.lstrip("/")
        name = self.settings.fix_topic if name == topics.FIX else name
        durability = (
            DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
        )
        try:
            checked_topic(self, name)
            qos = QoSProfile(depth=100, durability=durability)
            return self.create_publisher(message_class(topic.type), name, qos)
        except (LookupError, RadarError) as error:
            self.get_logger().warning(f"not playing {topic.name}: {error}")
            return None

    def _play(self) -> None:
        try:
            self._wait_for_nodes()
            self.get_logger().info(f"playing {self._playback.description}")
            while self._play_once() and self.settings.loop:
                self._stop.wait(_LOOP_GAP_SECONDS / self.settings.rate)
            if not self._stop.is_set():
                self._scans.wait_for_all_acked(Duration(seconds=2))
                self._playback.raise_failures()
                self.get_logger().info("finished")
        except Exception as error:  # reported by `finished`, on the executor's thread
            self._failure = one_line(error)

    def _wait_for_nodes(self) -> None:
        def listening() -> int:
            found = self.get_subscriptions_info_by_topic(self._scans.topic_name)
            return len({(each.node_namespace, each.node_name) for each in found})

        self.get_logger().info(f"waiting for subscribers on {self._scans.topic_name}")
        deadline = time.monotonic() + _WAIT_SECONDS
        while listening() < self.settings.wait_for_nodes and time.monotonic() < deadline:
            if self._stop.wait(0.1):
                return
        self._stop.wait(_DISCOVERY_SECONDS)

    def _play_once(self) -> bool:
        """Whether the recording played to its end."""
        now: int | None = None  # in the recording, at the monotonic time `wall`
        for message, is_scan in self._playback.entries():
            if now is None:
                now, wall = message.time, time.monotonic()
            while now < message.time and not self._stop.is_set():
                rate = self.settings.rate
                step = min(message.time - now, round(_CLOCK_SECONDS * rate * 1e9))
                now, wall = now + step, wall + step / rate / 1e9
                self._stop.wait(wall - time.monotonic())
                self._tick(now)
            if self._stop.is_set():
                return False
            # After a stall, carry on from here rather than catch up in a burst.
            wall = max(wall, time.monotonic() - 0.1)
            self._tick(now)
            if publisher := self._scans if is_scan else self._others.get(message.topic):
                publisher.publish(bytes(message.data))
        return now is not None

    def _tick(self, now: int) -> None:
        if self._time and time.monotonic() - self._last_tick > _CLOCK_SECONDS / 2:
            self._last_tick = time.monotonic()
            self._time.publish(Clock(clock=Time(**time_fields(now))))


def main() -> None:
    run(PlayerNode)


if __name__ == "__main__":
    main()
