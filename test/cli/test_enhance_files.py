import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from layouts import (
    REFLECTOR,
    brightest,
    load,
    save,
    scan_in,
    simulated_scan,
    write_dataset,
    write_radiate,
    write_text,
)

from radar_despeckle import Despeckler, EdgeMapper, PolarToCartesian


@pytest.fixture
def sequence(tmp_path):
    return write_radiate(tmp_path / "fog é 1")


def contents(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def test_enhance_writes_what_the_library_gives(cli, sequence, tmp_path, one_thread):
    cli("enhance", sequence, tmp_path / "out", *one_thread)
    names = sorted(p.name for p in (tmp_path / "out").iterdir())
    assert names == [
        ".written-enhance.json",
        "cartesian",
        "cartesian.yaml",
        "edges",
        "edges.yaml",
        "polar",
    ]
    scan, convert = simulated_scan(2), PolarToCartesian()
    clean = Despeckler()(scan)
    expected = {"polar": clean, "cartesian": convert(clean), "edges": convert(EdgeMapper()(scan))}
    for folder, image in expected.items():
        assert len(list((tmp_path / "out" / folder).iterdir())) == 3
        assert np.array_equal(load(tmp_path / "out" / folder / "000003.png"), image)


@pytest.mark.parametrize("sensor", ["oxford", "boreas", "mulran"])
def test_each_data_set_needs_no_options(cli, tmp_path, sensor):
    root = write_dataset(tmp_path / "in", sensor, scans=1)
    assert cli("identify", root).strip() == sensor
    cli("enhance", root, tmp_path / "out", "--cartesian-size", 600, "--cartesian-resolution", 0.2)
    (path,) = (tmp_path / "out" / "cartesian").iterdir()
    assert brightest(load(path), 0.2) == pytest.approx(REFLECTOR, abs=0.17)


def test_loose_scans_need_a_sensor_before_anything_is_written(cli, tmp_path):
    save(tmp_path / "in" / "a.png", scan_in("official_driver"))
    words = "enhance", tmp_path / "in", tmp_path / "out"
    assert "--sensor" in cli(*words, exit_code=1)
    assert "range_resolution" in cli(*words, "--sensor", "navtech", exit_code=1)
    assert "not from radiate" in cli(*words, "--sensor", "radiate", exit_code=1)
    assert not (tmp_path / "out").exists()
    cli(*words, "--sensor", "navtech", "--range-resolution", 0.0438)


def test_a_scan_saved_any_way_gives_the_same_result(cli, tmp_path, one_thread):
    scan = simulated_scan()
    forms = {
        "rgb.png": np.dstack([scan] * 3),
        "rgba.png": cv2.cvtColor(scan, cv2.COLOR_GRAY2BGRA),
        "tiff.tiff": scan,
        "UPPER.PNG": scan,
        "näme with space.tif": scan,
    }
    for name, image in forms.items():
        save(tmp_path / "in" / name, image)
    (tmp_path / "in" / "notes.txt").write_text("stray")
    cli("despeckle", tmp_path / "in", tmp_path / "out", *one_thread)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        *forms,
        ".written-despeckle.json",
    }
    expected = Despeckler()(scan)
    assert all(np.array_equal(load(tmp_path / "out" / name), expected) for name in forms)


@pytest.mark.parametrize(
    ("name", "scale"), [("a.png", np.uint16(257)), ("a.tif", np.float32(1 / 255))]
)
def test_despeckle_keeps_one_files_type(cli, tmp_path, name, scale):
    scan = simulated_scan().astype(scale.dtype) * scale
    save(tmp_path / name, scan)
    cli("despeckle", tmp_path / name, tmp_path / f"clean_{name}")
    assert np.array_equal(load(tmp_path / f"clean_{name}"), Despeckler()(scan))
    assert "does not hold" in cli("despeckle", tmp_path / name, tmp_path / "a.jpg", exit_code=1)
    assert {path.name for path in tmp_path.iterdir()} == {name, f"clean_{name}"}


def test_an_unreadable_scan_is_named_the_rest_are_done_and_resume_fills_it_in(
    cli, sequence, tmp_path
):
    victim, out = sequence / "Navtech_Polar" / "000002.png", tmp_path / "out"
    whole = victim.read_bytes()
    victim.write_bytes(whole[:5000])
    assert str(victim) in cli("enhance", sequence, out, exit_code=1)
    assert sorted(path.stem for path in (out / "edges").iterdir()) == ["000001", "000003"]
    victim.write_bytes(whole)
    first = (out / "polar" / "000001.png").stat()
    assert "--resume" in cli("enhance", sequence, out, exit_code=1)
    assert "edge_gain 3.0" in cli(
        "enhance", sequence, out, "--resume", "--edge-gain", 2, exit_code=1
    )
    cli("enhance", sequence, out, "--resume")
    assert (out / "polar" / "000001.png").stat().st_mtime_ns == first.st_mtime_ns
    assert len(contents(out)) == 9 + 3  # and the record, and the scales


def test_an_earlier_output_is_replaced_only_when_asked(cli, sequence, tmp_path):
    write_text(tmp_path / "out" / "polar" / "000003.png", ["precious"])
    write_text(tmp_path / "out" / "notes.txt", ["mine"])
    before = contents(tmp_path / "out")
    assert "--overwrite" in cli("enhance", sequence, tmp_path / "out", exit_code=1)
    assert contents(tmp_path / "out") == before
    cli("enhance", sequence, tmp_path / "out", "--overwrite")
    assert load(tmp_path / "out" / "polar" / "000003.png").shape == (576, 400)
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine\n"


def test_an_input_is_never_replaced(cli, sequence, tmp_path):
    folder, before = sequence / "Navtech_Polar", contents(sequence)
    (tmp_path / "link").symlink_to(folder)
    for words in (
        ("despeckle", sequence, folder),
        ("despeckle", folder, tmp_path / "link"),
        ("despeckle", folder / "000001.png", folder / "000001.png"),
        ("enhance", sequence, sequence, "--to", "dataset"),
        ("enhance", sequence, sequence / "copy", "--to", "dataset"),
        ("to-bag", sequence, sequence),
        ("to-bag", sequence, sequence / "GPS_IMU_Twist"),
        ("to-bag", sequence, sequence / "Navtech_Polar.txt"),
    ):
        cli(*words, "--overwrite", exit_code=1)
        assert contents(sequence) == before


@pytest.mark.parametrize(
    ("output", "number"), [("out", signal.SIGKILL), ("out.mcap", signal.SIGINT)]
)
def test_an_interrupted_run_resumes_to_the_same_result(cli, tmp_path, output, number):
    sequence = write_radiate(tmp_path / "in", scans=24)
    cut, whole = tmp_path / "cut", tmp_path / "whole"
    command = [sys.executable, "-m", "radar_despeckle", "enhance", sequence, cut / output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not any("000002" in path.read_text() for path in cut.glob("**/done.txt")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert not (cut / "out.mcap").exists()
    assert all(load(path) is not None for path in cut.glob("out/[!.]*/*"))
    cli("enhance", sequence, cut / output, "--resume")
    cli("enhance", sequence, whole / output)
    assert contents(cut) == contents(whole)


@pytest.mark.parametrize("sensor", ["radiate", "oxford", "boreas", "mulran"])
def test_a_drop_in_data_set_differs_only_in_its_radar_images(cli, tmp_path, sensor):
    root = write_dataset(tmp_path / "in", sensor, scans=1)
    (scan,) = root.rglob("*.png")
    save(root / "camera" / "000001.png", simulated_scan(1))
    cli("enhance", root, tmp_path / "out", "--to", "dataset")
    before, after = contents(root), contents(tmp_path / "out")
    changed = {name for name in after if before.get(name) != after[name]}
    cartesian = (
        {"Navtech_Cartesian/000001.png", "Navtech_Cartesian.txt"} if sensor == "radiate" else set()
    )
    assert set(before) <= set(after)
    assert changed == {str(scan.relative_to(root)), *cartesian, ".written-dataset.json"}
    assert np.array_equal(
        load(tmp_path / "out" / scan.relative_to(root)), Despeckler(sensor)(load(scan))
    )


def test_video_has_a_picture_for_each_scan(cli, sequence, tmp_path):
    cli("enhance", sequence, tmp_path / "vidéo 100%d.mp4")
    assert {path.name for path in tmp_path.iterdir()} == {sequence.name, "vidéo 100%d.mp4"}
    (tmp_path / "vidéo 100%d.mp4").rename(tmp_path / "plain.mp4")
    video = cv2.VideoCapture(str(tmp_path / "plain.mp4"))
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (3, 4)
    raw, despeckled, _ = np.hsplit(video.read()[1][..., 0].astype(float), 3)
    assert abs(np.diff(despeckled)).mean() < abs(np.diff(raw)).mean() / 2


def test_motion_is_compensated_from_the_data_sets_odometry(cli, sequence, tmp_path):
    root = write_dataset(tmp_path / "oxford", "oxford", scans=1)
    cli("enhance", root, tmp_path / "out", "--compensate-motion")
    (path,) = (tmp_path / "out" / "cartesian").iterdir()
    x, y = REFLECTOR
    driven = 10 * 0.25 * np.arctan2(-y, x) / (2 * np.pi)  # at 10 m/s, until the beam got there
    assert brightest(load(path), 0.1728) == pytest.approx((x + driven, y), abs=0.07)
    words = "--compensate-motion", "--odometry", "recording"
    assert "no odometry" in cli("enhance", sequence, tmp_path / "b", *words, exit_code=1)


def test_help_and_the_converter_import_neither_torch_nor_ros():
    code = (
        "import sys, radar_despeckle.cli as cli; from radar_despeckle import PolarToCartesian;"
        "cli.main(['--help'], standalone_mode=False);"
        "sys.exit(', '.join({'torch', 'rclpy', 'numba', 'rasterio'} & set(sys.modules)) or None)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
