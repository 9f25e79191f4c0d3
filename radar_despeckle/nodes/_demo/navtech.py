"""Plays a recording through the radar nodes, and watches their topics from another process."""

import time
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import Image

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.message_fields import decode_image, header_stamp
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.formats.navtech.sources import first_scan
from radar_despeckle.formats.pictures import side_by_side
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.nodes._demo.processes import demo_node, node_process, spin_until

_PANELS = {
    "raw": topics.CARTESIAN,
    "despeckled": topics.DESPECKLED_CARTESIAN,
    "fused": topics.FUSED_CARTESIAN,
    "edges": topics.EDGES_CARTESIAN,
}
_START_SECONDS, _QUIET_SECONDS = 120.0, 5.0


class RadarDemo(NamedTuple):
    picture: np.ndarray
    latencies: dict[str, list[float]]  # seconds from a scan's arrival here to each result's


def run_radar_demo(recording: Recording, settings: ScanSettings, scans: int) -> RadarDemo:
    sensor = Sensor(settings.radar)
    full_scale = sensor.unpack(first_scan(recording, sensor.unpack)).full_scale
    scan_topic = recording.choices().get("scan_topic", topics.POLAR)
    shown = {label: t for label, t in _PANELS.items() if sensor.is_polar or label != "fused"}
    arrivals: dict[str, dict[int, float]] = {topic: {} for topic in (scan_topic, *shown.values())}
    images: dict[int, dict[str, Image]] = {}

    def receive(topic: str, message: Image) -> None:
        stamp = header_stamp(message.header)
        arrivals[topic][stamp] = time.monotonic()
        images.setdefault(stamp, {})[topic] = message
        if len(images[stamp]) == len(arrivals):  # only the latest whole set is shown
            for earlier in [other for other in images if other < stamp]:
                del images[earlier]

    def over() -> bool:
        latest = max((t for times in arrivals.values() for t in times.values()), default=np.inf)
        complete = all(len(times) >= scans for times in arrivals.values())
        return complete or time.monotonic() > latest + _QUIET_SECONDS

    with demo_node() as node, ExitStack() as stack:
        for topic in arrivals:
            node.create_subscription(Image, topic, partial(receive, topic), 10)
        shared = dict(settings.values().items() - ScanSettings().values().items())
        shared["scan_topic"] = scan_topic
        shared["stale_after"] = _START_SECONDS  # the player starts after the nodes
        playing = {"source": str(recording.path), "scan_topic": scan_topic, "wait_for_nodes": 5}
        pipeline = stack.enter_context(node_process("pipeline", shared))
        spin_until(node, [pipeline], lambda: node.count_subscribers(scan_topic) > 4, _START_SECONDS)
        player = stack.enter_context(node_process("player", playing))
        spin_until(node, [pipeline, player], over, _START_SECONDS + 10 * scans)
    whole = [group for group in images.values() if len(group) == len(arrivals)]
    if not whole:
        raise RadarError("no scan came back through all the nodes; their messages are above")
    sent = dict(list(arrivals[scan_topic].items())[:scans])
    panels = {label: decode_image(whole[0][topic]) for label, topic in shown.items()}
    return RadarDemo(
        side_by_side(panels, full_scale),
        {
            f"/{n}": [t - sent[s] for s, t in arrivals[n].items() if s in sent]
            for n in shown.values()
        },
    )
