"""A node's health, on /diagnostics once a second."""

import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.poll import Poll

_SHOW_SECONDS = 3.0  # how long a problem stays in the status
_REPEAT_SECONDS = 10.0  # how soon the same problem is logged again
_MOST_PROBLEMS = 20


class Health:
    """Counts what becomes of a node's input. Any thread may report to it.

    `silence` says why the input is stale, or returns "". `details` adds values to the status.
    `standing_warning` is in the status for as long as it is set.
    """

    def __init__(
        self,
        node: SettingsNode,
        counters: tuple[str, ...],
        silence: Callable[[], str],
        details: Callable[[], dict[str, object]],
    ) -> None:
        self._node, self._silence, self._details = node, silence, details
        self._lock = threading.Lock()
        self.counts = Counter(dict.fromkeys(counters, 0))
        self._finished: deque[tuple[float, float]] = deque(maxlen=20)  # when, and its latency
        self._problems: dict[str, tuple[float, bytes]] = {}
        self._logged: dict[str, float] = {}
        self._silent_reports = 0
        self.standing_warning = ""
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        Poll(node, 1.0, self._publish)

    def count(self, counter: str, amount: int = 1) -> None:
        with self._lock:
            self.counts[counter] += amount

    def time(self, arrival: float) -> None:
        """Note that input which came at the monotonic time `arrival` is now published."""
        now = time.monotonic()
        with self._lock:
            self._finished.append((now, now - arrival))

    def warn(self, problem: str) -> None:
        if self._note(problem, DiagnosticStatus.WARN):
            self._node.get_logger().warning(problem)

    def error(self, problem: str) -> None:
        if self._note(problem, DiagnosticStatus.ERROR):
            self._node.get_logger().error(problem)

    def _note(self, problem: str, level: bytes) -> bool:
        """Remember a problem, and say whether it is due to be logged."""
        now = time.monotonic()
        with self._lock:
            if len(self._problems) < _MOST_PROBLEMS or problem in self._problems:
                self._problems[problem] = now, level
            self._logged = {p: t for p, t in self._logged.items() if t > now - _REPEAT_SECONDS}
            due = problem not in self._logged and len(self._logged) < _MOST_PROBLEMS
            if due:
                self._logged[problem] = now
        return due

    def _publish(self) -> None:
        now, silence = time.monotonic(), self._silence()
        self._silent_reports = self._silent_reports + 1 if silence else 0
        if self._silent_reports % 60 == 3:  # not while other nodes start up, and once a minute
            self._node.get_logger().warning(silence)
        with self._lock:
            self._problems = {p: v for p, v in self._problems.items() if v[0] > now - _SHOW_SECONDS}
            if not self._publisher.get_subscription_count():
                return
            levels = {problem: level for problem, (_, level) in self._problems.items()}
            if self.standing_warning:
                levels[self.standing_warning] = DiagnosticStatus.WARN
            level = max(levels.values(), default=DiagnosticStatus.OK)
            message = "; ".join(levels) or "running"
            values = {**self._timing(now), **self.counts}
        status = DiagnosticStatus(
            name=self._node.get_fully_qualified_name(),
            hardware_id="radar",
            level=DiagnosticStatus.STALE if silence else level,
            message=silence or message,
            values=[KeyValue(key=k, value=str(v)) for k, v in (values | self._details()).items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _timing(self, now: float) -> dict[str, object]:
        recent = [entry for entry in self._finished if entry[0] > now - _SHOW_SECONDS]
        span = recent[-1][0] - recent[0][0] if recent else 0.0
        latencies = [1000 * latency for _, latency in recent] or [0.0]
        return {
            "rate_hz": round((len(recent) - 1) / span, 2) if span else 0.0,
            "latency_ms": round(statistics.median(latencies), 1),
            "max_latency_ms": round(max(latencies), 1),
        }
