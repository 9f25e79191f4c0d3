"""Publishers that lose nothing, and subscriptions that fit whoever publishes."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.validate_topic_name import validate_topic_name

from radar_despeckle.errors import RadarError
from radar_despeckle.nodes._base.messages import message_class
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.poll import Poll

_RELIABLE, _BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT


def checked_topic(node: Node, topic: str) -> str:
    """The topic's full name, after remapping."""
    try:
        validate_topic_name(topic)
        return node.resolve_topic_name(topic)
    except (InvalidTopicNameException, RuntimeError):
        raise RadarError(f"'{topic}' is not a valid topic name") from None


def reliable_publisher(node: Node, kind: type, topic: str, depth: int = 10) -> Any:
    """Reliable, unless a `qos_overrides` parameter says otherwise."""
    overrides = QoSOverridingOptions.with_default_policies()
    return node.create_publisher(kind, topic, depth, qos_overriding_options=overrides)


def latched_publisher(node: Node, kind: type, topic: str) -> Any:
    """Its last message also reaches those who subscribe later."""
    qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    return node.create_publisher(kind, topic, qos)


class MatchingSubscription:
    """Passes a topic's serialised messages to `callback`: reliably, unless a publisher cannot.

    There is one subscription at a time, so no middleware can deliver a duplicate. It begins when
    the node spins, and listens only while `wanted()`. `kind` becomes `or_type` if that is what
    is published, and is installed.
    """

    def __init__(
        self,
        node: SettingsNode,
        kind: type,
        topic: str,
        callback: Callable[[bytes], None],
        depth: int = 50,
        wanted: Callable[[], bool] = lambda: True,
        poll_seconds: float = 0.5,
        or_type: str = "",
    ) -> None:
        self.topic = checked_topic(node, topic)
        self._node, self.kind, self._unresolved = node, kind, topic
        self._usual, self._or_type, self._other = kind, or_type, kind
        with suppress(LookupError):
            self._other = message_class(or_type) if or_type else kind
        self._callback, self._depth, self._wanted = callback, depth, wanted
        self._subscription: Any = None
        self._reliability: ReliabilityPolicy | None = None
        self._poll = Poll(node, poll_seconds, self._mismatched, self._match)

    @property
    def reliability(self) -> str:
        reliability = self._reliability
        return "none" if reliability is None else reliability.name.lower()

    def destroy(self) -> None:
        self._poll.stop()
        self._subscribe(None)

    def _mismatched(self) -> bool:
        return (self._needed(), self._offered_kind()) != (self._reliability, self.kind)

    def _match(self) -> None:
        if (kind := self._offered_kind()) is not self.kind:
            self._subscribe(None)
            self.kind = kind
        # DDS allows a process one type on a topic, so this waits for its other nodes to let go.
        with suppress(RuntimeError) if self._other is not self._usual else nullcontext():
            self._subscribe(self._needed())

    def _offered_kind(self) -> type:
        if self._other is self._usual:
            return self._usual
        offered = {each.topic_type for each in self._node.get_publishers_info_by_topic(self.topic)}
        return self._other if self._or_type in offered else self._usual if offered else self.kind

    def _needed(self) -> ReliabilityPolicy | None:
        if not self._wanted():
            return None
        # Only `_on_incompatible` gives up reliability: on Zenoh, any publisher fits.
        if self._reliability == _RELIABLE:
            return _RELIABLE
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        return _BEST_EFFORT if _BEST_EFFORT in offered else _RELIABLE

    def _on_incompatible(self, _: Any) -> None:
        if self._reliability == _RELIABLE:
            self._subscribe(_BEST_EFFORT)

    def _subscribe(self, reliability: ReliabilityPolicy | None) -> None:
        if reliability == self._reliability:
            return
        if self._reliability is not None:
            self._node.destroy_subscription(self._subscription)
        self._reliability = None
        if reliability is not None:
            self._subscription = self._node.create_subscription(
                self.kind,
                self._unresolved,
                self._callback,
                QoSProfile(depth=self._depth, reliability=reliability),
                event_callbacks=SubscriptionEventCallbacks(
                    incompatible_qos=self._on_incompatible, use_default_callbacks=False
                ),
                raw=True,
            )
            self._reliability = reliability
