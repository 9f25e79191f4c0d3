"""A drive through odometry, fusion, detection and the map: in the library, a command and the nodes.

Everything runs on one thread, but for the command. The nodes get each scan at the radar's rate.
"""

import tempfile
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import psutil
import torch
from timing import city_drive, print_header, print_row, run_command, sequence

from radar_despeckle import ScanPipeline, topics
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.nodes._base.messages import message_class
from radar_despeckle.nodes._demo.processes import demo_node, node_process, spin_until
from radar_despeckle.pipelines.outputs import OUTPUTS

DRIVES = {"radiate": city_drive(), "oxford": sequence("oxford")}
PARTS = "despeckled_scan", "estimate", "fused_scan", "detections", "free_space", "occupancy"
LIVE = "cartesian", "edges", "odometry", "fused_cartesian", "detections", "scan", "map"


def library(sensor, path):
    pipeline, times = ScanPipeline(sensor, device="cpu", fused=True), defaultdict(list)
    for frame in islice(open_recording(path).frames(), 200):
        results = pipeline(frame.read(), frame.stamp)
        for part in PARTS:
            start = time.perf_counter()
            getattr(results, part)
            times[part].append(time.perf_counter() - start)
    print_row(sensor, *(f"{1000 * np.median(times[part]):.1f}" for part in PARTS))


def commands(sensor, path):
    outputs = "--fused", "--outputs", "fused_polar,detections,odometry,map", "--device", "cpu"
    for command, name, *options in (("odometry", "track.txt"), ("enhance", "out", *outputs)):
        with tempfile.TemporaryDirectory() as scratch:
            used = run_command(command, path, Path(scratch, name), *options)
        scans = len(open_recording(path))
        print_row(f"`{command}`", f"{scans} {sensor}", f"{used.seconds:.1f}", round(used.mebibytes))


def nodes(node, sensor, path):
    arrivals = {name: {} for name in ("raw", *LIVE)}  # by the stamp, which is CDR's bytes 4 to 12
    kinds = {"raw": (topics.POLAR, "sensor_msgs/msg/Image")}
    kinds |= {name: (OUTPUTS[name].topic, OUTPUTS[name].kind) for name in LIVE}
    subscriptions = [
        node.create_subscription(
            message_class(kind),
            topic,
            lambda data, name=name: arrivals[name].setdefault(data[4:12], time.perf_counter()),
            10,
            raw=True,
        )
        for name, (topic, kind) in kinds.items()
    ]
    scans = len(open_recording(path))
    parameters = {"sensor": sensor, "device": "cpu", "fused": True}
    with node_process("pipeline", parameters) as pipeline:
        spin_until(node, [pipeline], lambda: node.count_subscribers(topics.POLAR) > 4, 60)
        with node_process("player", {"source": str(path)}):
            spin_until(node, [pipeline], lambda: len(arrivals["raw"]) == scans, 60 + scans / 3)
            end = time.monotonic() + 2
            spin_until(node, [pipeline], lambda: time.monotonic() > end, 10)
        memory = psutil.Process(pipeline.pid).memory_info().rss / 2**20
    for subscription in subscriptions:
        node.destroy_subscription(subscription)
    spin_until(node, [], lambda: not node.count_subscribers(topics.POLAR), 60)
    sent, fewest = arrivals.pop("raw"), min(map(len, arrivals.values()))
    delays = [[at - sent[stamp] for stamp, at in topic.items()] for topic in arrivals.values()]
    last = max(1000 * np.median(delay) for delay in delays)
    print_row(sensor, f"{fewest} of {scans}", f"{last:.0f}", round(memory))


def main():
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    print_header("Scan", *(f"`{part}` ms" for part in PARTS))
    for drive in DRIVES.items():
        library(*drive)
    print_header("Command", "Scans", "Seconds", "Peak MiB")
    for drive in DRIVES.items():
        commands(*drive)
    print_header("Scan", "Scans on every topic", "Median ms to the last topic", "MiB")
    with demo_node() as node:
        for drive in DRIVES.items():
            nodes(node, *drive)


if __name__ == "__main__":
    main()
