"""Ctrl-C while a program's imports are under way, which takes seconds.

A KeyboardInterrupt inside an import may be lost, become an ImportError, or abort a library's C++.
"""

import os
import signal
import traceback
from types import FrameType

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
_RETRY_SECONDS = 0.01


def exit_on_signal() -> None:
    """For as long as there is nothing to clean up."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))


def interrupt_between_imports() -> None:
    """Make both signals raise KeyboardInterrupt, as soon as no import is under way."""
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)


def _interrupt(number: int, frame: FrameType | None) -> None:
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    if "<frozen importlib._bootstrap>" not in files:
        raise KeyboardInterrupt
    signal.signal(signal.SIGALRM, _interrupt)
    signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
