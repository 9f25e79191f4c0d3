"""Whole scans side by side on the cores, which beats splitting each scan among them."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

T = TypeVar("T")
R = TypeVar("R")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[T], R], items: Iterable[T], workers: int, threads: int
) -> Generator[tuple[T, "Future[R]"], None, None]:
    """Each item, in order, with the future of its work. Only a few are ever under way.

    The workers share `threads` between them.
    """
    setters = {cv2.setNumThreads: cv2.getNumThreads()}
    if torch := sys.modules.get("torch"):  # the networks, if any, are loaded by now
        setters[torch.set_num_threads] = torch.get_num_threads()
    for set_threads in setters:
        set_threads(threads // workers)
    pool = ThreadPoolExecutor(workers)
    pending: deque[tuple[T, Future[R]]] = deque()
    try:
        for item in items:
            pending.append((item, pool.submit(work, item)))
            if len(pending) > 2 * workers:
                yield pending.popleft()
        yield from pending
    except GeneratorExit:
        pool.shutdown(cancel_futures=True)
        raise
    finally:
        pool.shutdown()
        for set_threads, before in setters.items():
            set_threads(before)
