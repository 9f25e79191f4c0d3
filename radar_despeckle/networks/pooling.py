"""The values that a network pools over its whole input, which tiles have to share."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from torch import Tensor


class _Tape(threading.local):
    recorded: list[Tensor] | None = None
    replayed: Iterator[Tensor] | None = None


_tape = _Tape()


def pooled(value: Tensor) -> Tensor:
    """Every such `value` passes through here."""
    if _tape.recorded is not None:
        _tape.recorded.append(value)
    return value if _tape.replayed is None else next(_tape.replayed)


@contextmanager
def recording_pooled() -> Iterator[list[Tensor]]:
    _tape.recorded = []
    try:
        yield _tape.recorded
    finally:
        _tape.recorded = None


@contextmanager
def replaying_pooled(values: Iterable[Tensor]) -> Iterator[None]:
    _tape.replayed = iter(values)
    try:
        yield
    finally:
        _tape.replayed = None
