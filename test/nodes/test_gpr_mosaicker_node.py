import json
import re
import resource
import signal
import time

import numpy as np
import pytest
import rasterio
from gpr_surveys import DEPTH, IMAGING, LIVE, events, misses, road_with_points, spots
from ros_harness import open_probe, scan_message

from radar_despeckle.formats.gpr import list_lines, read_line
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.simulator import Drive, GnssFaults, Road, Target, record, survey
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import temporary_mosaic

OccupancyGrid = pytest.importorskip("nav_msgs.msg").OccupancyGrid
MarkerArray = pytest.importorskip("visualization_msgs.msg").MarkerArray
NavSatFix = pytest.importorskip("sensor_msgs.msg").NavSatFix
Trigger = pytest.importorskip("std_srvs.srv").Trigger
NODE = "gpr_mosaicker"


@pytest.fixture
def probe():
    with open_probe() as probe:
        probe.scans = probe.publisher("gpr/scan")
        probe.fixes = probe.publisher("gnss/fix", NavSatFix)
        yield probe


def start(probe, output, **parameters):
    node = probe.start(NODE, output=str(output), **{**LIVE, **parameters})
    probe.until(lambda: "ready for scans" in node.output)
    probe.connect(probe.scans, 1)
    return node


def play(probe, stream, rate=1.0):
    began = time.monotonic()
    for seconds, what in stream:
        probe.spin(began + (seconds - stream[0][0]) / rate - time.monotonic())
        if isinstance(what, tuple):
            header = scan_message(np.zeros((1, 1), np.uint8), round(seconds * 1e9)).header
            fix = NavSatFix(header=header, latitude=what[0], longitude=what[1])
            fix.status.status = 2
            probe.fixes.publish(fix)
        else:
            probe.scans.publish(scan_message(what, round(seconds * 1e9)))


def save(probe):
    client = probe.node.create_client(Trigger, f"{NODE}/save")
    probe.until(client.service_is_ready)
    answer = client.call_async(Trigger.Request())
    probe.until(answer.done)
    return answer.result()


def test_the_node_agrees_with_the_command_and_shows_its_slice(probe, tmp_path):
    road = road_with_points(
        [(5, -0.9), (10, 0.0), (15, 0.8), (20, 0.1)], 25, bend_radius=60, heading=2.5
    )
    lanes = survey(road, 2, faults=GnssFaults(jumps=0.03))
    images, maps = probe.listen("gpr/mosaic"), probe.listen("gpr/map", OccupancyGrid)
    node = start(probe, tmp_path, view_depth=DEPTH, view_size=14)
    stream = [event for lane in lanes for event in events(lane, 16)]
    play(probe, stream)
    sent = sum(not isinstance(what, tuple) for _, what in stream)
    probe.until(lambda: probe.status(NODE)["messages"] == str(sent))

    answer = save(probe)
    assert answer.success and f"of {sum(r.line.scans for r in lanes):,} scans" in answer.message
    assert (tmp_path / "mosaic.vrt").exists()
    last = max(seconds for seconds, what in stream if not isinstance(what, tuple))
    probe.until(
        lambda: (
            maps
            and images
            and abs(maps[-1].header.stamp.sec + maps[-1].header.stamp.nanosec / 1e9 - last) < 1e-3
        )
    )
    probe.until(lambda: images[-1].header == maps[-1].header)
    grid, image = maps[-1], images[-1]
    assert node.stop() == 0 and "Traceback" not in node.output

    with Mosaic(tmp_path) as live, temporary_mosaic([r.line for r in lanes], **IMAGING) as recorded:
        assert misses(live, road).max() < 0.03
        for target in road.targets:
            place = road.place(*target.start)
            assert spots(live, place) == pytest.approx(spots(recorded, place), abs=0.009)
        corner = complex(*live.layout.origin) + complex(
            grid.info.origin.position.x, grid.info.origin.position.y
        )
    cells = np.array(grid.data, np.int8).reshape(grid.info.height, grid.info.width)
    target = (road.place(5, -0.9) - corner) / grid.info.resolution
    assert cells[int(target.imag), int(target.real)] == 100 and np.median(cells[cells >= 0]) < 50
    grey = np.array(image.data, np.uint8).reshape(image.height, image.width)
    assert image.encoding == "mono8" and np.array_equal(grey[::-1] == 0, cells == -1)


def test_cracks_reach_the_topic_and_the_file(probe, tmp_path):
    crack = Target("crack", (6, -0.6), (6.1, 0.6), 0.1, 0.2, 0.6, 0.03)
    pipe = Target("pipe", (10, -2), (10, 2), 0.2)
    road = Road(15, targets=(crack, pipe), heading=1.0)
    stream = events(survey(road, 1, speed=8)[0], 16)
    node = start(probe, tmp_path)
    play(probe, stream)
    sent = sum(not isinstance(what, tuple) for _, what in stream)
    probe.until(lambda: probe.status(NODE)["messages"] == str(sent))
    assert "cracks.geojson: 1." in save(probe).message

    arrays = probe.listen("gpr/cracks", MarkerArray)  # a newcomer, with the vehicle parked
    probe.until(lambda: arrays)
    clear, line, label = arrays[0].markers
    assert (clear.action, line.type) == (clear.DELETEALL, line.LINE_STRIP)
    assert line.header.frame_id == "gpr_map" and "m down" in label.text
    assert node.stop() == 0 and "Traceback" not in node.output

    origin = complex(*json.loads((tmp_path / "report.json").read_text())["origin"])
    course = origin + np.array([complex(point.x, point.y) for point in line.points])
    assert np.median(np.abs(course[:, None] - road.outline(crack)).min(axis=1)) < 0.03
    (feature,) = json.loads((tmp_path / "cracks.geojson").read_text())["features"]
    found = feature["properties"]
    assert abs(complex(found["east"], found["north"]) - road.outline(crack).mean()) < 0.1
    assert found["depth"] == pytest.approx(0.1, abs=0.04)


def test_a_killed_node_loses_only_seconds_and_a_restart_goes_on(probe, tmp_path):
    road = road_with_points([(2, 0.3), (6, -0.2), (18, 0.4)], 20, heading=0.4)
    stream = events(record(road, Drive(((0, 0), (10, 20)))), 8)
    node = start(probe, tmp_path)
    play(probe, stream[:1])
    play(probe, [event for event in stream[1:] if event[0] < 1.8e9 + 3])
    assert save(probe).success  # the first run on a machine compiles its kernels until here
    play(probe, [event for event in stream if 1.8e9 + 3 <= event[0] < 1.8e9 + 8])
    node.stop(signal.SIGKILL)

    def on_disk(station):
        place = complex(road.place(station))
        for path in tmp_path.glob("*.tif"):
            with rasterio.open(path) as tile:
                row, column = tile.index(place.real, place.imag)
                bands = tile.read()
                if 0 <= min(row, column) <= max(row, column) < 512:
                    yield np.isfinite(bands[:, row, column]).all()

    assert [*on_disk(8)] == [True]  # four seconds before it was killed
    node = start(probe, tmp_path)
    probe.statuses.clear()
    assert "continuing" in node.output
    rest = [event for event in stream if event[0] >= 1.8e9 + 8]

    def heard():
        """The graph still lists the killed node, so only the new one's counts show a match."""
        play(probe, stream[:2])
        probe.spin(0.3)
        return all(int(probe.status(NODE)[name] or 0) for name in ("messages", "fixes"))

    probe.until(heard)
    play(probe, rest, rate=2)
    probe.spin(1.0)
    assert node.stop(signal.SIGTERM) == 0
    assert [*on_disk(1), *on_disk(8), *on_disk(19)] == [True] * 3
    with Mosaic(tmp_path) as mosaic:
        assert misses(mosaic, road).max() < 0.03
    assert not list(tmp_path.glob(".staging*"))


def test_unusable_scans_are_named_and_a_second_node_is_kept_out(probe, tmp_path):
    node = start(probe, tmp_path)
    probe.scans.publish(scan_message(np.zeros((23, 256), np.int16)))
    probe.scans.publish(scan_message(np.zeros((22, 256), np.uint8)))
    probe.until(lambda: probe.status(NODE)["messages_failed"] == "2")
    assert "23 rows are not whole scans of 22 channels" in node.output and "16SC1" in node.output
    second = probe.start(NODE, "-r", "__node:=second", output=str(tmp_path), **LIVE)
    assert second.wait() == 1 and "another run is writing" in second.output
    assert node.stop() == 0 and "2 messages of scans were unusable" in node.output


def test_the_node_names_the_folder_of_another_site(probe, tmp_path):
    node = start(probe, tmp_path, permittivity=0.0)
    for east, epoch in ((0, 1.8e9), (20_000, 1.8e9 + 2000)):
        road = road_with_points([(2, 0.3)], 15, origin=500_000 + east + 5_300_000j)
        play(probe, events(record(road, Drive(((0, 0), (2, 15)))), 16, epoch))
    probe.until(lambda: probe.status(NODE)["output"] == str(tmp_path / "site_2"))
    assert node.stop() == 0 and f"go to {tmp_path / 'site_2'}" in node.output
    assert (tmp_path / "mosaic.vrt").exists() and (tmp_path / "site_2/mosaic.vrt").exists()


@pytest.mark.parametrize("room_is_made", [False, True])
def test_a_full_disk_is_a_failure_unless_room_is_made(probe, tmp_path, room_is_made):
    road = road_with_points([(2, 0.3), (8, -0.2)], 10)
    stream = events(record(road, Drive(((0, 0), (1, 10)))), 16)
    node = start(probe, tmp_path, save_period=0.2)
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (600_000, unlimited[1]))
    play(probe, stream)
    sent = sum(not isinstance(what, tuple) for _, what in stream)
    probe.until(lambda: probe.status(NODE)["messages"] == str(sent) and "is full" in node.output)
    probe.until(lambda: "is not being saved" in node.output)
    probe.until(lambda: probe.status(NODE)["scans_lost"] == "0")
    if room_is_made:
        resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert node.stop() == 0
        with Mosaic(tmp_path) as mosaic:
            assert mosaic.tiles() and misses(mosaic, road).max() < 0.03
    else:
        assert node.stop() == 1
        assert "the mosaic is not complete" in node.output.splitlines()[-1]
    assert "Traceback" not in node.output


def test_scans_that_no_geometry_describes_are_a_failure(probe, tmp_path):
    node = start(probe, tmp_path, channels=0, sample_interval=0.0)
    probe.scans.publish(scan_message(np.zeros((22, 256), np.int16)))
    probe.until(lambda: probe.status(NODE)["messages"] == "1")
    assert node.stop() == 1 and "not mapped: set channels" in node.output


@pytest.mark.parametrize("form", ["survey", "bag"])
def test_a_played_survey_brings_its_own_geometry(probe, cli, tmp_path, form):
    road = road_with_points([(5, -0.9), (10, 0.0), (15, 0.8)], 20, bend_radius=60)
    for lane in survey(road, 2):
        write_mala(tmp_path / "survey" / f"{lane.line.name}.rd3", lane.line)
    if form == "bag":
        cli("to-bag", tmp_path / "survey", tmp_path / "bag")
    assert cli("identify", tmp_path / form) == "gpr\n"
    node = probe.start(NODE, output=str(tmp_path / "map"), **IMAGING)
    player = probe.start("player", source=str(tmp_path / form), rate=2, publish_clock=False)
    assert player.wait() == 0
    probe.spin(0.3)
    assert node.stop() == 0 and re.search(
        r"Placed 1,5[89]\d of 1,60\d scans|Placed 1,600 of", node.output
    )
    lines = [read_line(path) for path in list_lines(tmp_path / "survey")]
    with Mosaic(tmp_path / "map") as live, temporary_mosaic(lines, **IMAGING) as recorded:
        assert misses(live, road).max() < 0.03
        for target in road.targets:
            place = road.place(*target.start)
            assert spots(live, place) == pytest.approx(spots(recorded, place), abs=0.009)
