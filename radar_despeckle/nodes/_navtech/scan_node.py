"""A node that runs its part of the scan chain on each scan, and publishes its outputs."""

import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import cv2
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.bags.message_fields import (
    B_SCAN_TYPE,
    IMAGE,
    decode_scan,
    header_stamp,
)
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import MountSettings, SensorSettings
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.navtech.stages.stage import Stage
from radar_despeckle.nodes._base.diagnostics import Health
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes._navtech.motion_input import MotionInput
from radar_despeckle.nodes._navtech.publishers import OutputPublishers
from radar_despeckle.nodes._navtech.settings import ScanNodeSettings, StreamSettings
from radar_despeckle.pipelines.outputs import OUTPUTS, TOPICS, Output
from radar_despeckle.pipelines.scan import ScanPipeline, ScanResults
from radar_despeckle.pixels import MAX_PIXELS
from radar_despeckle.settings import parameters_of

MAX_MESSAGE_BYTES = 8 * MAX_PIXELS + 4096
_FIXED = "motion_topic", "odometry_topic", "odometry_tf"

# All the nodes in a process take turns on this thread. The executor only receives, so scans never
# pile up unseen in DDS, and every drop is counted.
worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="scans")


class ScanNode(SettingsNode[ScanNodeSettings]):
    """Each scan received ends as one of: published, dropped, failed, or unwanted by anyone."""

    NAME: ClassVar[str]  # its default name, and its name in the table of outputs
    STAGES: ClassVar[tuple[type[Stage], ...]] = ()
    OWN_PARAMETERS: ClassVar[tuple[str, ...]] = ()  # beside its stages'

    def __init__(self, node_name: str = "", **kwargs: Any) -> None:
        declared = self.declared_parameters()
        super().__init__(node_name or self.NAME, ScanNodeSettings, _FIXED, declared, **kwargs)
        self._outputs = OutputPublishers(self, self.outputs())
        self._lock = threading.Lock()
        self._waiting: deque[tuple[float, bytes, type]] = deque()
        self.cleanup.callback(self._finish_work)
        self._last_arrival, self._last_stamp = time.monotonic(), 0
        self._latest: Scan | None = None  # since the sensor's settings changed
        counters = "received", "published", "dropped", "failed", "unwanted"
        self.health = Health(self, counters, self._silence, self._details)
        topic = self.settings.stream.motion_topic
        self._motion = MotionInput(self, topic, self.health, self.wanted) if topic else None
        self._pipeline = ScanPipeline(**self.settings.scan.values())
        worker.submit(self._configure, self.settings).result()
        self._input = self.subscribe(self.settings)
        sensor, device = self.settings.scan.radar.sensor, self._details()["device"]
        self.get_logger().info(f"ready on {device} for {sensor} scans on {self._input.topic}")

    @classmethod
    def declared_parameters(cls) -> dict[str, str]:
        groups = (group for stage in cls.STAGES for group in stage.GROUPS)
        names = parameters_of(StreamSettings, SensorSettings, MountSettings, *groups)
        return {name: name for name in (*names, *cls.OWN_PARAMETERS)}

    def outputs(self) -> list[Output]:
        return [output for output in OUTPUTS.values() if output.node == self.NAME]

    def subscribe(self, settings: ScanNodeSettings) -> MatchingSubscription:
        topic = settings.stream.scan_topic
        return MatchingSubscription(self, Image, topic, self.receive, or_type=B_SCAN_TYPE)

    def subscribe_while_wanted(self, topic: str) -> MatchingSubscription:
        """To another node's output: listening sets that node to work."""
        return MatchingSubscription(
            self, Image, topic, self.receive, wanted=self.wanted, poll_seconds=0.25
        )

    def process(self, results: ScanResults, stamp: int, frame_id: str) -> None:
        self._outputs.publish(results, stamp, frame_id)

    def wanted(self) -> bool:
        return self._outputs.wanted()

    def apply(self, settings: ScanNodeSettings) -> None:
        subscription = self.subscribe(settings)
        try:
            worker.submit(self._configure, settings).result()
            if subscription.topic != self._input.topic:
                self._input, subscription = subscription, self._input
        finally:
            subscription.destroy()

    def receive(self, data: bytes) -> None:
        self._last_arrival = time.monotonic()
        self.health.count("received")
        if not self.wanted():
            self.health.count("unwanted")
            return
        if len(data) > MAX_MESSAGE_BYTES:
            self._fail(
                f"a message of {len(data):,} bytes is past the limit of {MAX_PIXELS:,} pixels"
            )
            return
        with self._lock:
            self._waiting.append((self._last_arrival, data, self._input.kind))
            if len(self._waiting) <= self.settings.stream.queue_size:
                worker.submit(self._process_oldest)
                return
            self._waiting.popleft()
        self.health.count("dropped")
        self.health.warn("scans come faster than they are processed: dropping the oldest")

    def _finish_work(self) -> None:
        with self._lock:
            self._waiting.clear()
        worker.submit(lambda: None).result()  # the scan under way still needs the publishers

    def _configure(self, settings: ScanNodeSettings) -> None:
        """Build and warm up the stages, and replace the old ones only once that has worked."""
        pipeline = self._pipeline.changed(settings.scan)
        for kind in self.STAGES:
            if pipeline.sensor.is_polar or kind is not PolarToCartesian:
                pipeline.stage(kind)
        cv2.setNumThreads(settings.stream.threads)
        latest = self._latest if pipeline.sensor is self._pipeline.sensor else None
        for network in pipeline.networks():
            import torch

            torch.set_num_threads(settings.stream.threads)
            if latest:
                network.process(latest)
            network.warm_up()
            failed_gpu = network.device == "cpu" and network.runtime.reason
            warning = f"running on the CPU: {network.runtime.reason}"
            self.health.standing_warning = warning if failed_gpu else ""
        self._pipeline, self._latest = pipeline, latest

    def _process_oldest(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            arrival, data, kind = self._waiting.popleft()
        try:
            header, image = decode_scan(deserialize_message(data, kind))
            stamp = header_stamp(header)
            results = self._pipeline.begin(image, stamp)
            results.twist = self._twist_at(stamp)
            self._note_faults(results.raw, stamp)
            self.process(results, stamp, header.frame_id)
            self._warm_up_after(results.raw)
        except RadarError as error:
            self._fail(str(error))
        except Exception as error:  # such as a device out of memory: the next scan may well work
            self._fail(f"processing failed: {one_line(error)}")
        else:
            self.health.count("published")
            self.health.time(arrival)

    def _twist_at(self, stamp: int) -> Twist:
        if self._motion is None:
            return Twist()
        estimate = self._motion.estimate_at(stamp, self.settings.scan.mount)
        if not estimate.tracking:
            self.health.warn(f"not compensated: on {self._motion.topic}, {estimate.problem}")
        return estimate.twist

    def _warm_up_after(self, scan: Scan) -> None:
        first, self._latest = self._latest is None, scan
        if first:  # only now is the real shape known, and the next scan is a turn away
            for network in self._pipeline.networks():
                network.warm_up()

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
        if time.monotonic() - self._last_arrival < self.settings.stream.stale_after:
            return ""
        topic, types = self._input.topic, dict(self.get_topic_names_and_types())
        if B_SCAN_TYPE in types.get(topic, ()) and self._input.kind is Image:
            return f"{topic} is a {B_SCAN_TYPE}: source the workspace that has navtech_msgs"
        ours = [topic, *self._outputs.topics()]
        others = [
            name
            for name, kinds in types.items()
            if {IMAGE, B_SCAN_TYPE}.intersection(kinds)
            and self.count_publishers(name)
            and not name.endswith((*ours, *TOPICS))
        ]
        return f"no scans on {topic}; other image topics: {', '.join(others) or 'none'}"

    def _details(self) -> dict[str, object]:
        details: dict[str, object] = {"device": "cpu", "input_qos": self._input.reliability}
        for network in self._pipeline.networks():
            runtime = network.runtime
            details |= {"device": network.device, "runtime": runtime.name}
            details["stepped_down"] = runtime.reason
        return details
