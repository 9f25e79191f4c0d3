import subprocess
import sys

import numpy as np
import pytest
from layouts import SETTINGS, scan_in, simulated_scan, write_radiate

from radar_despeckle import (
    Despeckler,
    Detector,
    EdgeMapper,
    PolarToCartesian,
    RadarError,
    ScanPipeline,
)
from radar_despeckle.formats.bags.codec import Codec
from radar_despeckle.formats.bags.reader import Bag
from radar_despeckle.navtech.simulator.drive import StreetDrive


@pytest.mark.parametrize("layout", ["radiate", "oxford", "mono16_driver"])
def test_the_chain_gives_what_its_stages_give(layout):
    image, settings, twist = scan_in(layout), SETTINGS[layout], (10, 0, 0.1)
    results = ScanPipeline(**settings, edge_gain=2.0, threshold=20.0)(image, twist=twist)
    despeckled = Despeckler(**settings)(image)
    assert np.array_equal(results.despeckled, despeckled)
    assert np.array_equal(results.edges, EdgeMapper(**settings, edge_gain=2.0)(image))
    points = Detector(**settings, threshold=20.0)(despeckled, twist)
    assert len(points) and np.array_equal(results.detections, points)
    picture = results.cartesian(results.despeckled_scan)
    assert np.array_equal(picture, PolarToCartesian(**settings)(despeckled, twist))


def test_what_is_not_asked_for_is_not_even_loaded():
    results = ScanPipeline(edge_model="missing.safetensors")(simulated_scan())
    assert results.despeckled.shape == (576, 400)
    with pytest.raises(RadarError, match="missing"):
        _ = results.edges


def test_a_stage_refuses_another_stages_setting():
    with pytest.raises(RadarError, match="Despeckler has no setting 'threshold'"):
        Despeckler(threshold=3.0)


def test_importing_and_using_the_library_leaves_the_process_alone():
    program = """
import os, signal, cv2, numpy, torch
import radar_despeckle.memory as memory
memory.tune_allocators = None
def state():
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("TORCH", "KMP"))}
    return ours, signal.getsignal(2), cv2.getNumThreads(), torch.get_num_threads()
before = state()
from radar_despeckle import ScanPipeline
import radar_despeckle.pipelines.enhance.batch, radar_despeckle.cli
ScanPipeline()(numpy.random.default_rng(0).integers(1, 60, (576, 400), "u1")).detections
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_outputs_and_detector_settings_apply_to_folders_and_bags(cli, tmp_path, one_thread):
    sequence, out = write_radiate(tmp_path / "sequence"), tmp_path / "out"
    options = "--outputs", "detections, edges_polar", "--threshold", 40, *one_thread
    expected = Detector(threshold=40.0)(Despeckler()(simulated_scan(2)))
    cli("enhance", sequence, out)
    cli("enhance", sequence, out, *options)
    cli("enhance", sequence, out, *options, "--overwrite")
    kept = {path.parent.name for path in out.glob("*/000003.*")}
    assert kept == {"polar", "cartesian", "edges", "detections", "edges_polar"}
    table = np.genfromtxt(out / "detections" / "000003.csv", delimiter=",", names=True)
    assert table.dtype.names == ("x", "y", "z", "intensity")
    assert np.array(table.tolist()) == pytest.approx(expected, abs=1e-3)

    cli("enhance", sequence, tmp_path / "out.mcap", *options)
    last = {m.topic.name: m for m in Bag(tmp_path / "out.mcap").messages(Codec())}
    assert "/radar/edges/polar" in last and "/radar/despeckled/polar" not in last
    assert Codec().decode(last["/radar/detections"]).data.tobytes() == expected.tobytes()
    assert "choose from" in cli("enhance", sequence, out, "--outputs", "edge", exit_code=1)


@pytest.fixture(scope="module")
def in_order():
    pipeline = ScanPipeline()
    results = (pipeline(simulated_scan(i), i * 250_000_000) for i in range(6))
    return [(r.pose, r.fused, r.despeckled) for r in results]


def test_the_pose_follows_the_drive_and_fusion_begins_with_the_despeckled_scan(in_order):
    (first, fused, despeckled), *_, (last, later_fused, later_despeckled) = in_order
    assert first == (0, 0, 0)
    assert last == pytest.approx((17.35, 0.63, 0.072), abs=0.15)
    assert np.array_equal(fused, despeckled)
    assert not np.array_equal(later_fused, later_despeckled)


@pytest.mark.parametrize("held", [True, False])
def test_results_may_be_read_in_any_order_or_only_at_the_end(in_order, held):
    pipeline, results = ScanPipeline(), []
    for index in range(6):
        results = [*(results if held else []), pipeline(simulated_scan(index), index * 250_000_000)]
    for result, (pose, fused, _) in zip(results[::-1], in_order[::-1], strict=False):
        assert np.array_equal(result.fused, fused)
        assert result.pose == pose


def test_a_pose_read_seldom_misses_no_scan(monkeypatch, in_order):
    monkeypatch.setattr("radar_despeckle.pipelines._backlog.KEPT", 1)
    pipeline = ScanPipeline()
    assert pipeline(simulated_scan(0), 0).pose == (0, 0, 0)
    for index in range(1, 5):
        pipeline(simulated_scan(index), index * 250_000_000)
    assert pipeline(simulated_scan(5), 1_250_000_000).pose == in_order[5][0]


def test_the_users_own_odometry_takes_the_radars_place(in_order):
    pipeline, drive = ScanPipeline(), StreetDrive()
    for index in range(6):
        pose, twist = drive.pose(index / 4), (drive.speed, 0, drive.yaw_rate)
        result = pipeline(simulated_scan(index), index * 250_000_000, twist, pose)
    assert result.pose == pose
    _, fused, despeckled = (np.asarray(part, float) for part in in_order[5])
    assert abs(result.fused - fused).mean() < abs(despeckled - fused).mean() / 2
