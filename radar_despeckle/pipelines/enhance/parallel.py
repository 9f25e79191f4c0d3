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
    work: Callable[[T], R], items: Iterable[tuple[T, float]], workers: int, threads: int
) -> Generator[tuple[T, "Future[R]"], None, None]:
    """Each item, in order, with the future of its work. Only a few are ever under way.

    Each comes with the share of memory that it takes until the caller asks for the next. Those
    under way take at most 1, or are alone. The workers share `threads` between them.
    """
    setters = {cv2.setNumThreads: cv2.getNumThreads()}
    if torch := sys.modules.get("torch"):  # the networks, if any, are loaded by now
        setters[torch.set_num_threads] = torch.get_num_threads()
    for set_threads in setters:
        set_threads(threads // workers)
    pool = ThreadPoolExecutor(workers)
    pending: deque[tuple[T, Future[R]]] = deque()
    shares: deque[float] = deque()
    try:
        for item, share in items:
            while pending and (len(pending) > 2 * workers or sum(shares) + share > 1):
                shares.popleft()
                yield pending.popleft()
            shares.append(share)
            pending.append((item, pool.submit(work, item)))
            if share >= 1:  # no room even to fetch the next
                shares.clear()
                yield pending.pop()
        yield from pending
    except GeneratorExit:
        pool.shutdown(cancel_futures=True)
        raise
    finally:
        pool.shutdown()
        for set_threads, before in setters.items():
            set_threads(before)
