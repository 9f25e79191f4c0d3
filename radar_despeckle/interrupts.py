"""Ctrl-C at a moment when a KeyboardInterrupt would do harm.

Inside an import it may be lost, become an ImportError, or abort a library's C++. While an output's
lock or draft is being made or removed, it would leave that behind.
"""

import os
import signal
import traceback
from types import FrameType

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
_RETRY_SECONDS = 0.01
_UNINTERRUPTED_FILES = "<frozen importlib._bootstrap>", "radar_despeckle/formats/atomic.py"


def exit_on_signal() -> None:
    """For as long as there is nothing to clean up."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))


def interrupt_when_safe() -> None:
    """Make both signals raise KeyboardInterrupt, as soon as that does no harm."""
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)


def _interrupt(number: int, frame: FrameType | None) -> None:
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    if not any(file.endswith(_UNINTERRUPTED_FILES) for file in files):
        raise KeyboardInterrupt
    signal.signal(signal.SIGALRM, _interrupt)
    signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
