"""What every node that takes polar scans does, apart from its own processing."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from radar_despeckle import topics
from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.bags.message_fields import decode_scan, header_stamp
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.nodes._base.diagnostics import Health
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.qos import MatchingSubscription, reliable_publisher
from radar_despeckle.nodes._navtech.motion_input import MotionInput
from radar_despeckle.nodes._navtech.settings import ScanNodeSettings
from radar_despeckle.pixels import MAX_PIXELS

S = TypeVar("S", bound=ScanNodeSettings)
_MAX_MESSAGE_BYTES = 8 * MAX_PIXELS + 4096

# All the nodes in a process take turns on this thread. The executor only receives, so scans never
# pile up unseen in DDS, and every drop is counted.
_worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="scans")


class ScanNode(SettingsNode[S], ABC):
    """Each scan received ends as one of: published, dropped, failed, or unwanted by anyone."""

    device = "cpu"

    def __init__(
        self, node_name: str, group: type[S], outputs: dict[str, type], **kwargs: Any
    ) -> None:
        super().__init__(node_name, group, fixed=("motion_topic",), **kwargs)
        self.outputs = {
            name: reliable_publisher(self, kind, name) for name, kind in outputs.items()
        }
        self._lock = threading.Lock()
        self._waiting: deque[tuple[float, bytes]] = deque()
        self.cleanup.callback(self._finish_work)
        self._last_arrival, self._last_stamp = time.monotonic(), 0
        counters = "received", "published", "dropped", "failed", "unwanted"
        self.health = Health(self, counters, self._silence, self._details)
        topic = self.settings.motion_topic
        self._motion = MotionInput(self, topic, self.health) if topic else None
        _worker.submit(self._configure, self.settings).result()
        self._input = self.subscribe(self.settings, self._receive)
        self.get_logger().info(
            f"ready on {self.device} for {self.settings.sensor} scans on {self._input.topic}"
        )

    @abstractmethod
    def configure(self, settings: S) -> None:
        """Build and warm up the pipelines, replacing the old ones only once that has worked."""

    @abstractmethod
    def process(self, scan: Scan, header: Header) -> None:
        """Publish what is wanted for one scan."""

    def subscribe(self, settings: S, callback: Callable[[bytes], None]) -> MatchingSubscription:
        return MatchingSubscription(self, Image, settings.scan_topic, callback)

    def wants(self, *names: str) -> bool:
        """Whether any of these outputs, or with none named any at all, has a subscriber."""
        return any(self.outputs[name].get_subscription_count() for name in names or self.outputs)

    def twist(self, header: Header) -> Twist:
        return (
            self._motion.twist_at(header_stamp(header), self.settings) if self._motion else Twist()
        )

    def apply(self, settings: S) -> None:
        subscription = self.subscribe(settings, self._receive)
        try:
            _worker.submit(self._configure, settings).result()
            if subscription.topic != self._input.topic:
                self._input, subscription = subscription, self._input
        finally:
            subscription.destroy()

    def _finish_work(self) -> None:
        with self._lock:
            self._waiting.clear()
        _worker.submit(lambda: None).result()  # the scan under way still needs the publishers

    def _configure(self, settings: S) -> None:
        sensor = Sensor(settings)
        self.configure(settings)
        cv2.setNumThreads(settings.threads)
        self._sensor = sensor

    def _receive(self, data: bytes) -> None:
        self._last_arrival = time.monotonic()
        self.health.count("received")
        if not self.wants():
            self.health.count("unwanted")
            return
        if len(data) > _MAX_MESSAGE_BYTES:
            self._fail(
                f"a message of {len(data):,} bytes is past the limit of {MAX_PIXELS:,} pixels"
            )
            return
        with self._lock:
            self._waiting.append((self._last_arrival, data))
            if len(self._waiting) <= self.settings.queue_size:
                _worker.submit(self._process_oldest)
                return
            self._waiting.popleft()
        self.health.count("dropped")
        self.health.warn("scans come faster than they are processed: dropping the oldest")

    def _process_oldest(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            arrival, data = self._waiting.popleft()
        try:
            header, image = decode_scan(deserialize_message(data, Image))
            scan = self._sensor.unpack(image, header_stamp(header))
            self._note_faults(scan, header_stamp(header))
            self.process(scan, header)
        except RadarError as error:
            self._fail(str(error))
        except Exception as error:  # such as a device out of memory: the next scan may well work
            self._fail(f"processing failed: {one_line(error)}")
        else:
            self.health.count("published")
            self.health.time(arrival)

    def _note_faults(self, scan: Scan, stamp: int) -> None:
        faults = scan.faults()
        if stamp < self._last_stamp:
            faults.append("stamp went backwards")
        self._last_stamp = stamp
        for fault in faults:
            self.health.count(fault)
            self.health.warn(fault)

    def _fail(self, cause: str) -> None:
        self.health.count("failed")
        self.health.error(f"scan skipped: {cause}")

    def _silence(self) -> str:
        if self._input.reliability == "none":  # not listening
            self._last_arrival = time.monotonic()
        if time.monotonic() - self._last_arrival < self.settings.stale_after:
            return ""
        ours = [self._input.topic, *(publisher.topic_name for publisher in self.outputs.values())]
        others = [
            name
            for name, types in self.get_topic_names_and_types()
            if "sensor_msgs/msg/Image" in types
            and self.count_publishers(name)
            and not name.endswith((*ours, *topics.OUTPUTS))
        ]
        return f"no scans on {self._input.topic}; other image topics: {', '.join(others) or 'none'}"

    def _details(self) -> dict[str, object]:
        return {"device": self.device, "input_qos": self._input.reliability}
