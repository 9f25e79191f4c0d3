"""Publishers that lose nothing, and subscriptions that fit whoever publishes."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.validate_topic_name import validate_topic_name

from radar_despeckle.errors import RadarError
from radar_despeckle.nodes.parameters import SettingsNode
from radar_despeckle.nodes.poll import Poll

_RELIABLE, _BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT
# How long a message's twin may take. A reliable one may wait for a heartbeat, 3 s in Fast DDS.
_TWIN_SECONDS = {_RELIABLE: 10.0, _BEST_EFFORT: 2.0}
_MATCHING_SECONDS = 3.0  # an old subscription stays until its successor has surely matched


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


class MatchingSubscription:
    """Passes a topic's serialised messages to `callback`: reliably if they are offered so.

    While the publishers are unknown or mixed it listens both ways, so that not even a newcomer's
    first message is lost, and passes on only the first of a message that comes twice. It begins
    when the node spins, and listens only while `wanted()`.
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
    ) -> None:
        self.topic = checked_topic(node, topic)
        self._node, self._kind, self._unresolved = node, kind, topic
        self._callback, self._depth, self._wanted = callback, depth, wanted
        self._subscriptions: dict[ReliabilityPolicy, Any] = {}
        # For each twin to come: until when, by which way, and its hash.
        self._awaiting_twin: deque[tuple[float, ReliabilityPolicy, int]] = deque(maxlen=depth)
        self._last_added = 0.0
        self._poll = Poll(node, poll_seconds, self._mismatched, self._match_publishers)

    @property
    def reliability(self) -> str:
        return " and ".join(sorted(way.name.lower() for way in [*self._subscriptions])) or "none"

    def destroy(self) -> None:
        self._poll.stop()
        self._wanted = lambda: False
        self._match_publishers()

    def _offered(self) -> set[ReliabilityPolicy]:
        """Both, while no publisher is known."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        return offered & {_RELIABLE, _BEST_EFFORT} or {_RELIABLE, _BEST_EFFORT}

    def _needed(self) -> set[ReliabilityPolicy]:
        if not self._wanted():
            return set()
        ways = self._offered()
        present = set(self._subscriptions)
        settled = ways <= present and time.monotonic() > self._last_added + _MATCHING_SECONDS
        return ways if settled else ways | present

    def _mismatched(self) -> bool:
        return self._needed() != set(self._subscriptions)

    def _match_publishers(self) -> None:
        needed = self._needed()
        for way in needed:
            self._listen(way)
        for way in set(self._subscriptions) - needed:
            self._node.destroy_subscription(self._subscriptions.pop(way))

    def _listen(self, way: ReliabilityPolicy) -> None:
        if way not in self._subscriptions:
            self._last_added = time.monotonic()
            events = SubscriptionEventCallbacks(
                incompatible_qos=lambda _: self._listen(_BEST_EFFORT), use_default_callbacks=False
            )
            self._subscriptions[way] = self._node.create_subscription(
                self._kind,
                self._unresolved,
                partial(self._receive, way),
                QoSProfile(depth=self._depth, reliability=way),
                event_callbacks=events,
                raw=True,
            )

    def _receive(self, way: ReliabilityPolicy, data: bytes) -> None:
        now, waiting = time.monotonic(), self._awaiting_twin
        while waiting and waiting[0][0] < now:
            waiting.popleft()
        if waiting or len(self._subscriptions) > 1:
            digest = hash(data)
            if twin := next((w for w in waiting if w[1:] == (way, digest) and w[0] >= now), None):
                waiting.remove(twin)
                return
            other = _BEST_EFFORT if way == _RELIABLE else _RELIABLE
            if other in self._subscriptions and (way == _RELIABLE or other in self._offered()):
                waiting.append((now + _TWIN_SECONDS[other], other, digest))
        self._callback(data)
