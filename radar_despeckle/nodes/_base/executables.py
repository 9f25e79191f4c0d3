"""The entry points: the attribute `NAME` runs the node in the module `NAME`."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from radar_despeckle.interrupts import exit_on_signal


def _start(node: str) -> None:
    exit_on_signal()
    import_module(f"radar_despeckle.nodes.{node}").main()


def __getattr__(name: str) -> Callable[[], None]:
    if name.startswith("_"):
        raise AttributeError(name)
    return partial(_start, name)
