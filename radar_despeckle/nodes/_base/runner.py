"""Runs nodes as a process: one executor, one-line errors, and a quiet end on Ctrl-C."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.interrupts import STOP_SIGNALS
from radar_despeckle.memory import tune_allocators
from radar_despeckle.nodes._base.parameters import SettingsNode

_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_OWN_TRANSPORT = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER")


def use_large_image_profile() -> None:
    """Give Fast DDS room for our images, unless the user has set up its transports."""
    # On Humble, ROS_LOCALHOST_ONLY would not confine the profile's own UDP transport.
    confined = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    in_folder = any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
    if not (confined or in_folder or any(map(os.environ.get, _OWN_TRANSPORT))):
        before_kilted = int(version("rclpy").split(".")[0]) < 9  # Kilted renamed the variable
        os.environ[_PROFILE_VARIABLES[before_kilted]] = str(Path(__file__).with_name("fastdds.xml"))


def middleware() -> str:
    """The RMW that the nodes would use."""
    return str(rclpy.get_rmw_implementation_identifier())


def run(*factories: Callable[[], SettingsNode]) -> None:
    """Make the nodes, and spin them until a signal comes or all are finished."""
    # A signal only sets a flag, so callbacks and clean-up always end with a live context.
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda caught, _: signals.append(caught))
    use_large_image_profile()
    tune_allocators()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(f"cannot start: {one_line(error)}")
    causes: list[str] = []
    with ExitStack() as cleanup, _reporting(causes):
        cleanup.callback(rclpy.try_shutdown)
        executor, nodes = SingleThreadedExecutor(), []
        cleanup.callback(executor.shutdown)
        for factory in factories:
            if not signals:
                nodes.append(factory())
                cleanup.callback(_reporting(causes)(nodes[-1].destroy_node))
                executor.add_node(nodes[-1])
        if not signals:  # every node is asked, since any may have ended badly
            _spin(executor, lambda: bool(signals) or {n.finished() for n in nodes} == {True})
    if causes:
        sys.exit(1)


@contextmanager
def _reporting(causes: list[str]) -> Iterator[None]:
    """Log an error that is no bug of ours, once, and add it to `causes`."""
    try:
        yield
    except (RadarError, OSError) as error:
        if one_line(error) not in causes:
            causes.append(one_line(error))
            get_logger("radar_despeckle").fatal(causes[-1])


def _spin(executor: SingleThreadedExecutor, until: Callable[[], bool]) -> None:
    """On another thread, so that looking for a signal does not wake an idle executor."""
    over, alarm = False, executor.get_nodes()[0].create_guard_condition(lambda: None)

    def spin() -> None:
        while not over:
            executor.spin_once()

    with ThreadPoolExecutor(1, "executor") as thread:
        spinning = thread.submit(spin)
        try:
            while not (until() or wait([spinning], 0.5).done):
                pass
        finally:
            over = True
            alarm.trigger()
    spinning.result()
