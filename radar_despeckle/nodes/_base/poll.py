"""Periodic checks that leave the executor asleep: each of its wake-ups costs a millisecond."""

import threading
from collections.abc import Callable

from radar_despeckle.errors import one_line
from radar_despeckle.nodes._base.parameters import SettingsNode


class Poll:
    """Calls `check` every `seconds` of wall time on a thread of its own, once the node spins.

    `act` runs on the executor: at the start, and whenever `check` returns true.
    """

    def __init__(
        self,
        node: SettingsNode,
        seconds: float,
        check: Callable[[], bool | None],
        act: Callable[[], None] = lambda: None,
    ) -> None:
        self._node, self._seconds, self._check, self._act = node, seconds, check, act
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._due = node.create_guard_condition(self._on_due)
        self._due.trigger()
        node.cleanup.callback(self.stop)

    def stop(self) -> None:
        if not self._stopped.is_set():
            self._stopped.set()
            if self._thread.is_alive():
                self._thread.join()
            self._node.destroy_guard_condition(self._due)

    def _on_due(self) -> None:
        if not self._stopped.is_set():
            if self._thread.ident is None:
                self._thread.start()
            self._act()

    def _repeat(self) -> None:
        while not self._stopped.wait(self._seconds) and self._node.context.ok():
            try:
                if self._check():
                    self._due.trigger()
            except Exception as error:  # the next check may well work
                self._node.get_logger().error(one_line(error), throttle_duration_sec=10)
