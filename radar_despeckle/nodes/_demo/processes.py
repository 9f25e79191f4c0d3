"""Starts nodes as a launch file would, in a domain of their own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from radar_despeckle.errors import RadarError
from radar_despeckle.nodes._base.runner import use_large_image_profile


@contextmanager
def demo_node() -> Iterator[Node]:
    """A node on this machine only, in a domain where made-up data cannot reach a real vehicle."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    domains = [str(n) for n in range(215, 231) if str(n) != os.environ.get("ROS_DOMAIN_ID")]
    os.environ["ROS_DOMAIN_ID"] = domains[os.getpid() % len(domains)]
    use_large_image_profile()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("demo")
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()


@contextmanager
def node_process(name: str, parameters: dict[str, Any]) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-m", f"radar_despeckle.nodes.{name}", "--ros-args"]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]  # JSON is YAML
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


def spin_until(
    node: Node, processes: list[subprocess.Popen], done: Callable[[], bool], seconds: float
) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        rclpy.spin_once(node, timeout_sec=0.1)
        if any(process.poll() for process in processes):
            raise RadarError("a node stopped; its message is above")
        if time.monotonic() > deadline:
            raise RadarError(f"the nodes did not answer within {seconds:.0f} s")
