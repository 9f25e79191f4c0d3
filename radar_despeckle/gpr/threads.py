"""Spreads work that releases the GIL, as numba's loops, FFTs and GDAL do, over two cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
THREADS = 2  # each one more takes its own memory


def in_parallel(function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """As `map`. The arguments are read on the calling thread."""
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, *arguments))
