"""Message in to message out, from another process, beside a node that only republishes.

Each scan is sent once the last has come back as despeckled and edge Cartesian images.
"""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import cv2
import numpy as np
import psutil
import rclpy
import torch
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from timing import (
    LARGE,
    median_seconds,
    print_header,
    print_row,
    sample_scan,
    settings_of,
    tiled_scan,
    whole_scan,
)

from radar_despeckle import topics
from radar_despeckle.nodes._base.messages import image_message
from radar_despeckle.nodes._demo.processes import demo_node, node_process, spin_until

PATIENCE, IDLE_SECONDS, ROUNDS = 60, 10, 10
OUTPUTS = topics.DESPECKLED_CARTESIAN, topics.EDGES_CARTESIAN
RUNS = (  # the scan, the pipeline's threads, and other processes that keep a core busy
    ("radiate", 1, 0),
    ("radiate", 2, 0),
    ("oxford", 1, 0),
    (LARGE, 2, 0),
    ("radiate", 1, 2),
    ("radiate", 2, 2),
)


def republish():
    rclpy.init()
    node = rclpy.create_node("echo")
    node.create_subscription(
        Image, "echo/in", node.create_publisher(Image, "echo/out", 10).publish, 10
    )
    while rclpy.ok():  # a plain spin can sleep through its signal
        rclpy.spin_once(node, timeout_sec=2)


def start(stack, *words):
    process = stack.enter_context(
        subprocess.Popen([sys.executable, *words], stderr=subprocess.DEVNULL)
    )
    stack.callback(process.terminate)
    return process


@contextmanager
def round_trip(node, process, source, outputs, scan):
    """Yields a function that sends the scan, and returns the milliseconds until all is back."""
    arrived, message = [], image_message(scan, Header())
    subscriptions = [node.create_subscription(Image, name, arrived.append, 10) for name in outputs]
    publisher = node.create_publisher(Image, source, 10)

    def send():
        time.sleep(0.01)
        arrived.clear()
        sent = time.perf_counter()
        publisher.publish(message)
        spin_until(node, [process], lambda: len(arrived) == len(outputs), PATIENCE)
        return 1000 * (time.perf_counter() - sent)

    spin_until(node, [process], publisher.get_subscription_count, PATIENCE)
    time.sleep(4)  # until every node has subscribed
    send()
    yield send
    for subscription in subscriptions:
        node.destroy_subscription(subscription)
    node.destroy_publisher(publisher)


def measure(node, kind, threads, busy):
    scan = tiled_scan(4096) if kind == LARGE else sample_scan(kind)
    repeats = 1 if kind == LARGE else 10
    with ExitStack() as stack:
        echo = start(stack, __file__, "echo")
        with round_trip(node, echo, "echo/in", ["echo/out"], scan) as send:
            republished = np.median([send() for _ in range(ROUNDS * repeats)])
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    library, times, alone = partial(whole_scan(kind), scan), [], []
    parameters = {**settings_of(kind), "threads": threads, "device": "cpu"}
    began = time.perf_counter()
    with node_process("pipeline", parameters) as pipeline:
        spin_until(node, [pipeline], lambda: node.count_subscribers(topics.POLAR), PATIENCE)
        start_up = time.perf_counter() - began
        with round_trip(node, pipeline, topics.POLAR, OUTPUTS, scan) as send:
            for _ in range(ROUNDS):  # in turns, so that both meet the same machine
                alone += median_seconds(library, rounds=1, repeats=min(repeats, 5))
                time.sleep(0.05)
                with ExitStack() as stack:
                    for _ in range(busy):
                        start(stack, "-c", "while True: pass")
                    times += [send() for _ in range(repeats)]
        watched = psutil.Process(pipeline.pid)
        time.sleep(1)
        idle, memory = watched.cpu_percent(IDLE_SECONDS), watched.memory_info().rss / 2**20
    spin_until(node, [], lambda: not node.count_subscribers(topics.POLAR), PATIENCE)
    median, alone = np.median(times), 1000 * np.median(alone)
    figures = median, np.percentile(times, 99), alone, republished, median - alone - republished
    return kind, threads, busy, *(f"{x:.1f}" for x in (*figures, start_up, idle)), round(memory)


def main():
    with demo_node() as node:
        rows = [measure(node, *run) for run in RUNS]
    setup, costs = ("Scan", "Threads", "Busy processes"), ("Start-up s", "Idle CPU %", "MiB")
    print_header(*setup, "Median ms", "99th ms", "Library ms", "Republish ms", "Added ms", *costs)
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    republish() if sys.argv[1:] == ["echo"] else main()
