"""Spreads work that releases the GIL, as numba's loops, FFTs and GDAL do, over two cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _pool() -> ThreadPoolExecutor:
    """Kept for good: each new thread may get an arena of malloc's, which holds on to its memory."""
    return ThreadPoolExecutor(2, "gpr")


os.register_at_fork(after_in_child=_pool.cache_clear)


def in_parallel(function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """As `map`, with the arguments read on the calling thread. `function` must not call this."""
    futures: list[Future[T]] = []
    try:
        for each in zip(*arguments, strict=True):
            futures.append(_pool().submit(function, *each))
        return [future.result() for future in futures]
    finally:  # after an error or Ctrl-C, nothing may go on writing
        wait([future for future in futures if not future.cancel()])
