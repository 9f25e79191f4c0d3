"""A node's rows of the table of outputs, as publishers."""

from collections.abc import Iterable
from typing import Any

from rclpy.node import Node

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.message_fields import IMAGE
from radar_despeckle.formats.bags.result_codec import COMPRESSED, LATCHED, METADATA, ResultCodec
from radar_despeckle.navtech.geometry.cartesian import Grid
from radar_despeckle.nodes._base.messages import message_class
from radar_despeckle.nodes._base.qos import latched_publisher, reliable_publisher
from radar_despeckle.pipelines.outputs import COMPRESSED_SUFFIX, METADATA_SUFFIX, Output
from radar_despeckle.pipelines.scan import ScanResults


class OutputPublishers:
    """An output is computed only while it has a subscriber, plain or compressed."""

    def __init__(self, node: Node, outputs: Iterable[Output]) -> None:
        self._node, self._codec = node, ResultCodec()
        self._publishers: dict[Output, dict[str, Any]] = {}  # by message type
        self._metadata: list[Any] = []
        self._grid: Grid | None = None
        for output in outputs:
            self._publishers[output] = {output.kind: self._publisher(output.kind, output.topic)}
            if output.kind == IMAGE:
                compressed = self._publisher(COMPRESSED, output.topic + COMPRESSED_SUFFIX)
                self._publishers[output][COMPRESSED] = compressed
            if output.is_cartesian:
                self._metadata.append(self._publisher(METADATA, output.topic + METADATA_SUFFIX))
        self._all = [each for by_kind in self._publishers.values() for each in by_kind.values()]

    def topics(self) -> list[str]:
        return [publisher.topic_name for publisher in self._all]

    def wanted(self) -> bool:
        return any(each.get_subscription_count() for each in (*self._all, *self._metadata))

    def publish(self, results: ScanResults, stamp: int, frame_id: str) -> None:
        def send(publisher: Any, kind: str, value: Any) -> None:
            publisher.publish(bytes(self._codec.encode(kind, "", stamp, frame_id, value).data))

        for output, by_kind in self._publishers.items():
            if wanted := {k: each for k, each in by_kind.items() if each.get_subscription_count()}:
                value = output.of(results)
                for kind, publisher in wanted.items():
                    send(publisher, kind, value)
        placed = results.raw.polar and not results.raw.geometry_error
        if self._metadata and placed and results.grid != self._grid:
            self._grid = results.grid
            for publisher in self._metadata:
                send(publisher, METADATA, self._grid)

    def _publisher(self, kind: str, topic: str) -> Any:
        try:
            message = message_class(kind)
        except LookupError as error:
            raise RadarError(f"cannot publish {topic}: {error}") from None
        make = latched_publisher if kind in LATCHED else reliable_publisher
        return make(self._node, message, topic)
