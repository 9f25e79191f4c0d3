import subprocess
import sys
import time

import numpy as np
import pytest
from layouts import b_scan, load, simulated_scan, write_b_scan_bag, write_radiate
from ros_harness import Image  # first, since it skips these tests where there is no ROS

from radar_despeckle import topics
from radar_despeckle.formats.bags.codec import Codec
from radar_despeckle.formats.bags.message_fields import decode_image, decode_scan, header_stamp
from radar_despeckle.formats.bags.writer import write_bag

# isort: split
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, NavSatFix
from std_msgs.msg import String


@pytest.mark.parametrize("form", ["in", "bag", "a.mcap", "a.bag"])
def test_a_recording_plays_once_within_the_radars_span(probe, cli, tmp_path, form):
    source = write_radiate(tmp_path / "in")
    if form != "in":
        cli("to-bag", source, tmp_path / form)
    scans, fixes = probe.listen(topics.POLAR), probe.listen("gps", NavSatFix)
    imu, clock = probe.listen(topics.IMU, Imu), probe.listen("clock", Clock)
    player = probe.start(
        "player", "-r", "/clock:=clock", source=str(tmp_path / form), fix_topic="gps"
    )
    probe.until(lambda: player.process.poll() is not None and len(scans) == 3)
    probe.spin(0.2)
    assert player.wait() == 0
    assert [header_stamp(m.header) for m in scans] == [
        1574859771_044660272 + n * 250_000_000 for n in range(3)
    ]
    assert np.array_equal(decode_image(scans[2]), simulated_scan(2))
    assert [header_stamp(m.header) for m in fixes + imu] == [1574859771_100000000] * 2
    times = [m.clock.sec * 10**9 + m.clock.nanosec for m in clock]
    assert times == sorted(times)
    assert header_stamp(scans[0].header) <= times[0] < times[-1] <= header_stamp(scans[2].header)


def test_a_drivers_own_type_plays_as_an_image(probe, tmp_path):
    scans = probe.listen(topics.POLAR)
    player = probe.start("player", source=str(write_b_scan_bag(tmp_path / "in")))
    probe.until(lambda: scans)
    header, image = decode_scan(b_scan())
    assert header_stamp(scans[0].header) == header_stamp(header)
    assert np.array_equal(decode_scan(scans[0])[1], image)
    assert player.wait() == 0


def test_no_output_of_ours_is_replayed(probe, tmp_path):
    ours = ["gpr/cracks", "gpr/map", "gpr/mosaic", "old/radar/detections", "diagnostics"]
    others = ["front_radar/detections", "notes"]
    codec, stamp = Codec(), 1574859771 * 10**9
    texts = [codec.latched_text(name, stamp, name) for name in ours + others]
    scan = codec.image(topics.POLAR, stamp + 1, "radar", simulated_scan())
    write_bag(tmp_path / "bag", [*texts, scan])
    heard = {name: probe.listen(name, String) for name in ours + others}
    probe.start("player", source=str(tmp_path / "bag"), loop=True)
    probe.until(lambda: all(len(heard[name]) >= 2 for name in others))
    assert [name for name, messages in heard.items() if messages] == others


def test_it_loops_at_the_chosen_rate_and_stops_quietly(probe, tmp_path):
    scans = probe.listen(
        topics.POLAR, Image, keep=lambda m: (time.monotonic(), header_stamp(m.header))
    )
    player = probe.start("player", source=str(write_radiate(tmp_path, 2)), rate=0.5, loop=True)
    probe.until(lambda: len(scans) >= 5)
    arrivals, stamps = zip(*scans[:5], strict=True)
    assert stamps[:3] == stamps[2:]
    assert arrivals[4] - arrivals[0] > 1.6  # four gaps of half a second
    assert probe.set_parameter("player", "rate", 4).successful
    assert player.stop() == 0
    assert "Traceback" not in player.output


def test_a_replayed_bag_gives_the_images_that_enhance_does(probe, cli, tmp_path):
    source = write_radiate(tmp_path / "in")
    cli("to-bag", source, tmp_path / "bag")
    cli("enhance", source, tmp_path / "out")
    live = {
        "cartesian": probe.listen(topics.DESPECKLED_CARTESIAN),
        "edges": probe.listen(topics.EDGES_CARTESIAN),
    }
    probe.start("pipeline", queue_size=3)
    probe.start("player", source=str(tmp_path / "bag"), wait_for_nodes=3)
    probe.until(lambda: all(len(messages) == 3 for messages in live.values()))
    for folder, messages in live.items():
        for message, path in zip(
            messages, sorted((tmp_path / "out" / folder).iterdir()), strict=True
        ):
            assert np.array_equal(decode_image(message), load(path))


def test_the_oxford_sample_runs_live(probe, oxford):
    results = probe.listen(topics.DESPECKLED_CARTESIAN)
    pipeline = probe.start("pipeline", sensor="oxford", motion_topic=topics.TWIST, queue_size=11)
    probe.start("player", source=str(oxford), wait_for_nodes=3)
    probe.until(lambda: len(results) == 11)
    assert results[0].width == 1884
    assert "not compensated" not in pipeline.output


def test_demo_writes_its_picture(tmp_path):
    (tmp_path / "gpr").mkdir()
    for name in ("radar.png", "gpr/mosaic.vrt.qml"):
        (tmp_path / name).write_text("mine")
    command = [
        sys.executable,
        "-m",
        "radar_despeckle",
        "demo",
        "--scans",
        "3",
        "--output",
        tmp_path,
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "latency" in printed
    assert (tmp_path / "report.html").read_text().count('class="close-up"') >= 5
    for name in ("radar.kept1.png", "gpr/mosaic.vrt.qml"):
        assert (tmp_path / name).read_text() == "mine"
    raw, despeckled, fused, edges = np.hsplit(load(tmp_path / "radar.png").astype(float), 4)
    assert 0 < abs(fused - despeckled).mean() < abs(raw - despeckled).mean() * 2
    assert abs(np.diff(despeckled)).mean() < abs(np.diff(raw)).mean() / 2
    assert edges[100:].max() > 150
