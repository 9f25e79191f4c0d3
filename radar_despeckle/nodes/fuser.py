"""Fuses each scan with those before it, and maps the static world."""

from collections import deque
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image

from radar_despeckle import topics
from radar_despeckle.formats.bags.message_fields import (
    B_SCAN_TYPE,
    decode_scan,
    header_stamp,
    scan_image,
)
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.navtech.settings import MapSettings
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._navtech.motion_input import MotionInput
from radar_despeckle.nodes._navtech.scan_node import MAX_MESSAGE_BYTES, ScanNode
from radar_despeckle.nodes._navtech.settings import ScanNodeSettings
from radar_despeckle.pipelines.scan import ScanResults

_ODOMETRY_SECONDS = 0.1  # how long a despeckled scan waits for its pose
_RAW_SCANS = 8  # kept until their despeckled scans come, beyond those in the queue


class FuserNode(ScanNode):
    """Each despeckled scan is joined, by its stamp, with its raw scan and its pose."""

    NAME = "fuser"
    STAGES = (PolarToCartesian,)
    OWN_PARAMETERS = (*MapSettings.parameters(), "footprint", "odom_frame", "odometry_topic")

    def __init__(self, node_name: str = "", **kwargs: Any) -> None:
        super().__init__(node_name, **kwargs)
        self._raw: deque[tuple[int, Any]] = deque()
        self._raw_input = self._subscribe_raw(self.settings)
        self._odometry = MotionInput(self, self.settings.odometry_topic, self.health, self.wanted)

    def subscribe(self, settings: ScanNodeSettings) -> MatchingSubscription:
        return self.subscribe_while_wanted(topics.DESPECKLED_POLAR)

    def apply(self, settings: ScanNodeSettings) -> None:
        subscription = self._subscribe_raw(settings)
        try:
            super().apply(settings)
            if subscription.topic != self._raw_input.topic:
                self._raw_input, subscription = subscription, self._raw_input
        finally:
            subscription.destroy()

    def process(self, results: ScanResults, stamp: int, frame_id: str) -> None:
        results.despeckled_scan = results.raw
        estimate = self._odometry.estimate_at(stamp, results.settings.mount, _ODOMETRY_SECONDS)
        if raw := dict([*self._raw]).get(stamp):
            results.raw = self._pipeline.sensor.unpack(decode_scan(raw)[1], stamp)
        else:
            estimate = Estimate.lost(
                estimate.pose, f"no scan on {self._raw_input.topic} has its stamp"
            )
        results.estimate, results.odom_frame = estimate, self._odometry.frame or results.odom_frame
        if not estimate.tracking and self.health.counts["published"]:
            self.health.count("not fused")
            self.health.warn(f"not fused: {estimate.problem}")
        super().process(results, stamp, frame_id)

    def _subscribe_raw(self, settings: ScanNodeSettings) -> MatchingSubscription:
        topic, receive = settings.stream.scan_topic, self._receive_raw
        return MatchingSubscription(
            self, Image, topic, receive, wanted=self.wanted, poll_seconds=0.25, or_type=B_SCAN_TYPE
        )

    def _receive_raw(self, data: bytes) -> None:
        if len(data) <= MAX_MESSAGE_BYTES:
            message = deserialize_message(data, self._raw_input.kind)
            self._raw.append((header_stamp(scan_image(message).header), message))
            while len(self._raw) > _RAW_SCANS + 2 * self.settings.stream.queue_size:
                self._raw.popleft()


def main() -> None:
    run(FuserNode)


if __name__ == "__main__":
    main()
