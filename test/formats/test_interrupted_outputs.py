"""Ctrl-C at each line of the code that owns and writes an output."""

import signal
import sys
import time
from contextlib import contextmanager
from itertools import count

import pytest

from radar_despeckle import interrupts
from radar_despeckle.formats import atomic


@contextmanager
def as_in_a_command():
    numbers = *interrupts.STOP_SIGNALS, signal.SIGALRM
    handlers = [signal.getsignal(number) for number in numbers]
    interrupts.interrupt_when_safe()
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)


def interrupted_at(line_count, work):
    """Whether `work` ran that many lines of `atomic`, and so got the signal."""
    lines, tracer = count(1), sys.gettrace()

    def trace(frame, event, _):
        if frame.f_code.co_filename != atomic.__file__:
            return None
        if event == "line" and next(lines) == line_count:
            signal.raise_signal(signal.SIGINT)
        return trace

    try:
        with as_in_a_command():
            sys.settrace(trace)
            work()
            sys.settrace(tracer)
            if next(lines) > line_count:
                time.sleep(60)  # until the signal that was put off
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    return False


def write_file(output):
    with atomic.claim_output(output), atomic.atomic_output(output) as draft:
        draft.write_text("new")


def write_folder(output):
    with atomic.claim_output(output, folder=True), atomic.atomic_folder(output) as draft:
        for name in "ab":
            (draft / name).write_text("new")


@pytest.mark.parametrize(
    ("write", "whole"),
    [
        (write_file, ["new", "new/out"]),
        (write_folder, ["new", "new/out", "new/out/a", "new/out/b"]),
    ],
)
def test_an_interrupt_leaves_the_whole_output_or_nothing(tmp_path, write, whole):
    for line_count in count(1):
        (folder := tmp_path / str(line_count)).mkdir()
        signalled = interrupted_at(line_count, lambda out=folder / "new/out": write(out))
        left = sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))
        assert left in ([], whole)
        if not signalled:
            break
    assert line_count > 50 and left == whole
