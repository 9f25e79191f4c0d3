"""The mosaicker's one thread of work: messages in order, saves on time, tiles in between."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
Job = Callable[[], object]


class MosaicWorker(threading.Thread):
    """Calls `save` every `period()` seconds. Jobs may be put before it starts.

    `spare_work` yields steps to run while no job waits. `report` is called with each error.
    """

    def __init__(
        self,
        save: Job,
        period: Callable[[], float],
        spare_work: Callable[[], Iterator[object]],
        report: Callable[[Exception], None],
    ) -> None:
        super().__init__(daemon=True)
        self._save, self._period, self._spare_work, self._report = save, period, spare_work, report
        self.jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._steps: Iterator[object] | None = None

    def call(self, job: Callable[[], T]) -> T:
        """Wait for `job` to have its turn."""
        outcome: Future[T] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(job())
            except Exception as error:
                outcome.set_exception(error)

        self.jobs.put(attempt)
        return outcome.result()

    def finish(self) -> None:
        """Do the jobs that wait, and end."""
        self.jobs.put(None)
        self.join()

    def run(self) -> None:
        due = -math.inf
        while True:
            if (began := time.monotonic()) >= due:
                self._attempt(self._save)
                self._steps = self._steps or self._spare_work()
                # However slow saving is, it leaves half the time for the scans.
                due = began + max(self._period(), 2 * (time.monotonic() - began))
            try:
                job = self.jobs.get(timeout=0 if self._steps else max(due - time.monotonic(), 0))
            except queue.Empty:
                job = self._step
            if job is None:
                return
            self._attempt(job)

    def _step(self) -> None:
        steps, self._steps = self._steps, None
        if steps and next(steps, None):
            self._steps = steps

    def _attempt(self, job: Job) -> None:
        try:
            job()
        except Exception as error:  # such as a full disk: the next attempt may well work
            self._report(error)
