"""Odometry, fusion and the map, through the commands."""

import numpy as np
import pytest
import yaml
from layouts import load, save, simulated_scan, write_text

from radar_despeckle import PolarToCartesian, ScanPipeline
from radar_despeckle.formats.bags.codec import Codec
from radar_despeckle.formats.bags.reader import Bag
from radar_despeckle.navtech.simulator.drive import StreetDrive

SCANS, START = 6, 1_600_000_000
OUTPUTS = "--outputs", "fused_polar,fused_cartesian,detections,scan,odometry,map,fused_view"


@pytest.fixture
def sequence(tmp_path):
    root = tmp_path / "sequence"
    for index in range(SCANS):
        save(root / "Navtech_Polar" / f"{index + 1:06}.png", simulated_scan(index))
    lines = (f"Frame: {i + 1} Time: {START + i // 4}.{i % 4 * 250_000_000}" for i in range(SCANS))
    write_text(root / "Navtech_Polar.txt", lines)
    return root


def last_of(**settings):
    chain = ScanPipeline(**settings)
    return [chain(simulated_scan(i), START * 10**9 + i * 250_000_000) for i in range(SCANS)][-1]


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


def test_odometry_writes_a_tum_row_for_each_scan(cli, sequence, tmp_path):
    assert "lost in 0" in cli("odometry", sequence, tmp_path / "track.txt")
    rows, drive = np.loadtxt(tmp_path / "track.txt"), StreetDrive()
    assert rows[:, 0] - START == pytest.approx(np.arange(SCANS) / 4)
    east, north, yaw = drive.pose(1.25)
    assert rows[-1, 1:3] == pytest.approx((east, north - drive.pose(0)[1]), abs=0.15)
    assert rows[-1, 3:] == pytest.approx((0, 0, 0, np.sin(yaw / 2), np.cos(yaw / 2)), abs=0.003)
    assert "--overwrite" in cli("odometry", sequence, tmp_path / "track.txt", exit_code=1)
    one = sequence / "Navtech_Polar" / "000001.png"
    assert "could be matched" in cli("odometry", one, tmp_path / "one.txt", exit_code=1)


def test_folders_hold_what_the_library_gives(cli, sequence, tmp_path, one_thread):
    out, last = tmp_path / "out", last_of(fused=True, compensate_motion=True)
    cli("enhance", sequence, out, *OUTPUTS, "--fused", "--compensate-motion", *one_thread)
    assert np.array_equal(load(out / "fused_polar" / "000006.png"), last.fused)
    deskewed = PolarToCartesian()(last.fused, last.estimate.twist)
    assert np.array_equal(load(out / "fused_cartesian" / "000006.png"), deskewed)
    assert load(out / "fused_view" / "000006.png").shape == (1152, 1152, 3)
    points, laser = (
        np.loadtxt(out / name / "000006.csv", delimiter=",", skiprows=1)
        for name in ("detections", "scan")
    )
    assert points == pytest.approx(last.detections, abs=1e-3)
    assert laser[:, 1] == pytest.approx(last.free_space.ranges, abs=1e-3, nan_ok=True)
    assert np.loadtxt(out / "odometry.txt")[-1, 1:3] == pytest.approx(last.pose[:2], abs=1e-3)
    scale = yaml.safe_load((out / "fused_cartesian.yaml").read_text())
    assert (scale["resolution"], scale["width"]) == (0.173611, 1152)
    assert scale["origin"] == pytest.approx([100, 100], abs=0.01)
    assert set(np.unique(load(out / "map" / "map.pgm"))) == {0, 205, 254}


def test_an_image_of_another_size_is_listed_with_its_own_scale(cli, sequence, tmp_path):
    save(sequence / "Navtech_Polar" / "000002.png", simulated_scan()[:300])
    words = "--outputs", "raw_cartesian", "--range-resolution", 0.2
    cli("enhance", sequence, tmp_path / "out", *words)
    scale = yaml.safe_load((tmp_path / "out" / "raw_cartesian.yaml").read_text())
    assert (scale["width"], [*scale["except"]]) == (1152, ["000002.png"])
    assert scale["except"]["000002.png"]["origin"] == pytest.approx([60, 60])


@pytest.mark.parametrize("name", ["out", "out.mcap"])
def test_an_interrupted_run_resumes_to_the_same_result(
    cli, sequence, tmp_path, monkeypatch, one_thread, name
):
    words = *OUTPUTS, "--fused", *one_thread
    cli("enhance", sequence, tmp_path / "whole" / name, *words)
    begin = ScanPipeline.begin

    def interrupted(self, image, stamp):
        if stamp == (START + 1) * 10**9:
            raise KeyboardInterrupt
        return begin(self, image, stamp)

    with monkeypatch.context() as patch:
        patch.setattr(ScanPipeline, "begin", interrupted)
        cli("enhance", sequence, tmp_path / "resumed" / name, *words, exit_code=1)
    assert list((tmp_path / "resumed").rglob("*.unfinished"))
    cli("enhance", sequence, tmp_path / "resumed" / name, *words, "--resume")
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole") != {}


def test_a_mended_scan_is_fused_into_those_after_it(cli, sequence, tmp_path, one_thread):
    scan, words = sequence / "Navtech_Polar" / "000003.png", ("--outputs", "fused_polar")
    scan.write_bytes(b"")
    assert "000003.png" in cli("enhance", sequence, tmp_path / "out", *words, exit_code=1)
    save(scan, simulated_scan(2))
    cli("enhance", sequence, tmp_path / "out", *words, "--resume", *one_thread)
    assert np.array_equal(load(tmp_path / "out" / "fused_polar" / "000006.png"), last_of().fused)


@pytest.mark.parametrize("name", ["all.mcap", "all.bag"])
def test_a_bag_gets_every_output_and_its_odometry_can_be_used(cli, sequence, tmp_path, name):
    cli("enhance", sequence, tmp_path / name, "--outputs", "all", "--mount-x", 2)
    codec = Codec(ros1=name.endswith(".bag"))
    messages = list(Bag(tmp_path / name, "radar/polar").messages(codec))
    last = {message.topic.name: codec.decode(message) for message in messages}
    assert sum(m.topic.name == "/radar/fused/cartesian/metadata" for m in messages) == 1
    assert last["/radar/fused/cartesian/metadata"].resolution == pytest.approx(0.173611)
    moved, mount = (last[topic].transforms[0] for topic in ("/tf", "/tf_static"))
    assert (moved.header.frame_id, moved.child_frame_id) == ("odom", "base_link")
    assert (mount.child_frame_id, mount.transform.translation.x) == ("radar", 2)
    assert moved.transform.translation.x == last["/radar/odometry"].pose.pose.position.x > 17
    assert len(last["/radar/map"].data) == last["/radar/map"].info.width ** 2
    laser = last["/radar/scan"]
    assert laser.angle_max - laser.angle_min + laser.angle_increment == pytest.approx(2 * np.pi)

    words = "--motion-topic", "/radar/odometry", "--scan-topic", "/radar/polar", "--mount-x", 2
    cli("enhance", tmp_path / name, tmp_path / "again", "--outputs", "fused_polar", *words)
    again = load(max((tmp_path / "again" / "fused_polar").iterdir())).astype(int)
    assert abs(again - last["/radar/fused/polar"].data.reshape(576, 400)).mean() < 0.05


def test_a_data_set_can_hold_the_fused_scans(cli, sequence, tmp_path, one_thread):
    cli("enhance", sequence, tmp_path / "copy", "--to", "dataset", "--fused", *one_thread)
    fused = last_of().fused
    assert np.array_equal(load(tmp_path / "copy" / "Navtech_Polar" / "000006.png"), fused)
    drawn = load(tmp_path / "copy" / "Navtech_Cartesian" / "000006.png")
    assert np.array_equal(drawn, PolarToCartesian()(fused))
