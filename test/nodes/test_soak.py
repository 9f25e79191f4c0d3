"""Scans with faults mixed in. `SOAK_SCANS=10000 pytest -s` makes it the long run."""

import os

import numpy as np
import psutil
from layouts import decibel_scan, simulated_scan
from ros_harness import scan_message  # first, since it skips this test where there is no ROS

from radar_despeckle import topics

# isort: split
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import LaserScan, PointCloud2

SCANS = int(os.environ.get("SOAK_SCANS", "400"))
OUTPUTS = {
    "navtech_converter": topics.CARTESIAN,
    "despeckler": topics.DESPECKLED_CARTESIAN,
    "edge_mapper": topics.EDGES_CARTESIAN,
}
BATCH = 100


def message_for(index):
    """Two in every 25 cannot be processed. Stamps go back every 77."""
    scan = simulated_scan(index % 8)
    image = {
        3: lambda: np.where(scan == 30, np.float32("nan"), scan / np.float32(255)),
        5: lambda: scan * 0,
        7: lambda: scan * 0 + 255,
        9: lambda: scan[:, :399],
        11: lambda: scan * (np.arange(400) % 50 > 1),
        13: lambda: scan.astype(np.uint16),
        15: decibel_scan,
    }.get(index % 25, lambda: scan)()
    message = scan_message(image, (1 + index % 77) * 250_000_000)
    if index % 25 == 17:
        message.data.pop()
    return message


def test_every_scan_is_accounted_for_and_memory_stays_flat(probe):
    pipeline = probe.start("pipeline")
    results = {node: probe.listen(topic, keep=lambda _: None) for node, topic in OUTPUTS.items()}
    results["detector"] = probe.listen(topics.DETECTIONS, PointCloud2, keep=lambda _: None)
    results["odometry"] = probe.listen(topics.ODOMETRY, Odometry, keep=lambda _: None)
    results["fuser"] = probe.listen(topics.FUSED_CARTESIAN, keep=lambda _: None)
    probe.listen(topics.SCAN, LaserScan, keep=lambda _: None)
    probe.listen(topics.MAP, OccupancyGrid, keep=lambda _: None)
    memory = []

    def tally(node, *counters):
        return sum(int(probe.status(node)[counter] or 0) for counter in counters)

    for first in range(0, SCANS, BATCH):
        # A new publisher each time. Best effort may lose what is sent, so it sends only when idle.
        reliable = first % (10 * BATCH) != BATCH
        publisher = probe.publisher(reliable=reliable)
        probe.connect(publisher, nodes=5)
        for index in range(first, first + BATCH):
            publisher.publish(message_for(index))
            probe.spin(0.025 if reliable else 0.1)  # ten times the radar's rate
        sent = first + BATCH
        probe.until(
            lambda sent=sent: all(
                tally(n, "published", "dropped", "failed") == sent for n in (*OUTPUTS, "odometry")
            )
        )
        probe.node.destroy_publisher(publisher)
        memory.append(psutil.Process(pipeline.process.pid).memory_info().rss / 2**20)
    probe.until(lambda: all(len(got) == tally(node, "published") for node, got in results.items()))
    for node in results:
        print(node, {name: tally(node, name) for name in ("published", "dropped", "failed")})
        assert tally(node, "published") > 0
    print("MiB:", np.round(memory[:: max(len(memory) // 10, 1)]), "last", round(memory[-1]))
    assert tally("despeckler", "failed") > 0
    settled = memory[len(memory) // 4 :]
    assert max(memory) < 1000
    assert (
        min(settled[-max(len(settled) // 3, 1) :]) < max(settled[: max(len(settled) // 3, 1)]) + 40
    )
    assert pipeline.stop() == 0
    assert "Traceback" not in pipeline.output
