"""Runs nodes as a process: one executor, one-line errors, and a quiet end on Ctrl-C."""

import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.metadata import version
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.nodes.parameters import SettingsNode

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


def run(*factories: Callable[[], SettingsNode]) -> None:
    """Make the nodes, and spin them until a signal comes or all are finished."""
    # A signal only sets a flag, so callbacks and clean-up always end with a live context.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: signals.append(caught))
    use_large_image_profile()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(f"cannot start: {one_line(error)}")
    executor, nodes = SingleThreadedExecutor(), []
    try:
        for factory in factories:
            nodes.append(factory())
            executor.add_node(nodes[-1])
        _spin(executor, until=lambda: bool(signals) or all(node.finished() for node in nodes))
    except (RadarError, OSError) as error:
        get_logger("radar_despeckle").fatal(one_line(error))
        sys.exit(1)
    finally:
        for node in nodes:
            node.destroy_node()
        executor.shutdown()
        rclpy.try_shutdown()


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
