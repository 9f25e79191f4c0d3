"""Message in to message out, from another process, beside a node that only republishes.

Each scan is sent once the last has come back as despeckled and edge Cartesian images.
"""

import subprocess
import sys
import time
from contextlib import ExitStack

import cv2
import numpy as np
import psutil
import rclpy
import torch
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from timing import median_seconds, print_header, print_row, sample_scan

from radar_despeckle import Despeckler, EdgeMapper, PolarToCartesian, topics
from radar_despeckle.nodes.messages import image_message
from radar_despeckle.nodes.processes import demo_node, node_process, spin_until

SCANS, STARTUP_SECONDS = 100, 60
OUTPUTS = topics.DESPECKLED_CARTESIAN, topics.EDGES_CARTESIAN
RUNS = (
    ("radiate", 1, 0),
    ("radiate", 2, 0),
    ("oxford", 1, 0),
    ("radiate", 1, 2),
    ("radiate", 2, 2),
)


def republish():
    rclpy.init()
    node = rclpy.create_node("echo")
    node.create_subscription(
        Image, "echo/in", node.create_publisher(Image, "echo/out", 10).publish, 10
    )
    rclpy.spin(node)


def start(stack, *words):
    process = stack.enter_context(
        subprocess.Popen([sys.executable, *words], stderr=subprocess.DEVNULL)
    )
    stack.callback(process.terminate)
    return process


def round_trips(node, process, source, outputs, scan):
    """Milliseconds for each scan."""
    arrived, times = [], []
    subscriptions = [node.create_subscription(Image, name, arrived.append, 10) for name in outputs]
    publisher = node.create_publisher(Image, source, 10)
    spin_until(node, [process], publisher.get_subscription_count, STARTUP_SECONDS)
    time.sleep(4)  # until the nodes have settled on one subscription each
    message = image_message(scan, Header())
    for _ in range(SCANS + 3):
        arrived.clear()
        sent = time.perf_counter()
        publisher.publish(message)
        spin_until(node, [process], lambda: len(arrived) == len(outputs), STARTUP_SECONDS)
        times.append(1000 * (time.perf_counter() - sent))
        time.sleep(0.01)
    for subscription in subscriptions:
        node.destroy_subscription(subscription)
    node.destroy_publisher(publisher)
    return times[3:]


def library_ms(sensor, scan, threads):
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    despeckle, edges = Despeckler(sensor, device="cpu"), EdgeMapper(sensor, device="cpu")
    convert = PolarToCartesian(sensor)
    return (
        1000
        * median_seconds(lambda: (convert(despeckle(scan)), convert(edges(scan))), repeats=3)[0]
    )


def measure(node, sensor, threads, busy):
    scan = sample_scan(sensor)
    with ExitStack() as stack:
        echo = round_trips(node, start(stack, __file__, "echo"), "echo/in", ["echo/out"], scan)
    alone = library_ms(sensor, scan, threads)
    with node_process(
        "pipeline", {"sensor": sensor, "threads": threads, "device": "cpu"}
    ) as pipeline:
        with ExitStack() as stack:
            for _ in range(busy):
                start(stack, "-c", "while True: pass")
            times = round_trips(node, pipeline, topics.POLAR, OUTPUTS, scan)
        watched = psutil.Process(pipeline.pid)
        time.sleep(1)
        idle, memory = watched.cpu_percent(4), watched.memory_info().rss / 2**20
    figures = np.median(times), np.percentile(times, 99), alone, np.median(echo), memory, idle
    return sensor, threads, busy, *(f"{figure:.1f}" for figure in figures)


def main():
    with demo_node() as node:
        rows = [measure(node, *run) for run in RUNS]
    print_header(
        "Scan",
        "Threads",
        "Busy processes",
        "Median ms",
        "99th ms",
        "Library ms",
        "Republish ms",
        "MiB",
        "Idle CPU %",
    )
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    republish() if sys.argv[1:] == ["echo"] else main()
