"""`enhance` on a folder of sequences."""

import shutil

import cv2
import numpy as np
import pytest
from layouts import load, save, scan_in, simulated_scan, write_dataset, write_radiate, write_text
from test_resume import interrupted, turn_over  # noqa: F401

from radar_despeckle.formats.atomic import claim_output, files_below
from radar_despeckle.formats.navtech.sequences import find_sequences
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.networks import model_files

QUICK = "--outputs", "polar"
FIRST_SCAN = "Navtech_Polar/000001.png"


@pytest.fixture
def data(tmp_path):
    for name in ("city_1_0", "fog_6_0"):
        write_radiate(tmp_path / "data" / name, scans=2)
    turn_over(tmp_path / "data" / "fog_6_0" / FIRST_SCAN)
    return tmp_path / "data"


def visible(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def found_in(folder):
    return {str(k): str(path.relative_to(folder)) for k, path in find_sequences(folder).items()}


def touch(folder, *names):
    for name in names:
        write_text(folder / name, [])


def test_each_data_set_is_found_as_it_is_downloaded(cli, tmp_path):
    data, sensors = tmp_path / "data", {}
    for name, sensor in (
        ("radiate/fog_6_0/fog_6_0", "radiate"),
        ("2019-01-10-11-46-21-radar-oxford-10k", "oxford"),
        ("boreas-2020-11-26-13-58", "boreas"),
        ("MulRan/KAIST/KAIST01", "mulran"),
    ):
        write_dataset(data / name, sensor, scans=1)
        sensors[name] = sensor
    save(data / "boreas-2021-01-15-12-17/camera/1610731000000000.png", simulated_scan())
    save(data / "map.png", np.zeros((9, 9, 3), np.uint8) + np.uint8([1, 2, 3]))
    write_radiate(data / ".Trash/old")
    touch(data, "README.md", "radiate/fog_6_0.zip", "radiate/snow_1_0.zip")
    touch(data, "__MACOSX/fog_6_0/Navtech_Polar/._000001.png")
    (data / "MulRan/again").symlink_to(data)
    text = cli("enhance", data, tmp_path / "out", *QUICK)
    for name, sensor in sensors.items():
        assert f"Enhanced 1 {sensor} scan(s) to {tmp_path / 'out' / name}\n" in text
    assert len(list((tmp_path / "out").rglob("*.png"))) == 4
    assert "snow_1_0.zip is left out: unpack it" in text and "fog_6_0.zip" not in text
    assert "boreas-2021-01-15-12-17 is left out" in text and "1 loose image" in text
    assert "__MACOSX" not in text and ".Trash" not in text


def test_each_is_as_if_alone_and_the_network_is_loaded_once(cli, data, tmp_path, monkeypatch):
    options = "--outputs", "fused_polar,odometry,map", "--threads", 1
    cli("enhance", data / "fog_6_0", tmp_path / "alone", *options)
    loaded, load_model = [], model_files.load_model
    monkeypatch.setattr(model_files, "load_model", lambda m: loaded.append(m) or load_model(m))
    cli("enhance", data, tmp_path / "out", *options)
    assert loaded == ["spnet-navtech"]
    alone, among = tmp_path / "alone", tmp_path / "out/fog_6_0"
    assert files_below(among) == files_below(alone)
    assert all((among / n).read_bytes() == (alone / n).read_bytes() for n in files_below(alone))


@pytest.mark.parametrize(
    ("words", "suffix"),
    [
        (["out.mcap", *QUICK], ".mcap"),
        (["out.bag", *QUICK], ".bag"),
        (["out.db3", *QUICK], ".db3"),
        (["out", "--to", "bag", *QUICK], ""),
        (["out", "--to", "dataset"], ""),
        (["out.mp4"], ".mp4"),
        (["out", "--to", "video"], ".mp4"),
    ],
)
def test_every_kind_of_output_even_inside_the_input(cli, data, words, suffix):
    output, *options = words
    cli("enhance", data, data / output, *options)
    assert cli("enhance", data, data / output, *options, "--resume").count("already done") == 2
    assert visible(data / "out") == [f"city_1_0{suffix}", f"fog_6_0{suffix}"]
    assert list(found_in(data)) == ["city_1_0", "fog_6_0"]
    for path in (data / "out").glob("[!.]*"):
        if suffix == ".mp4":
            assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) == 2
        else:
            assert len(open_recording(path)) == 2
    assert list(found_in(data / "out")) == ["city_1_0", "fog_6_0"] * (suffix != ".mp4")


def test_a_despeckled_copy_beside_its_original_is_left_out(cli, data):
    cli("enhance", data / "fog_6_0", data / "clean", "--to", "dataset")
    cli("enhance", data / "fog_6_0", data / "images", *QUICK)
    assert list(found_in(data)) == ["city_1_0", "fog_6_0"]
    assert found_in(data / "images") == {}


def test_bags_are_named_by_their_files_and_folders(tmp_path):
    touch(tmp_path, "a.bag", "b.bag", "b.mcap", "c.db3.zstd", "._a.bag", "metadata.yaml")
    touch(tmp_path, "split/split_0.db3", "split/split_1.db3", "a/day.2/x.mcap", "a/day.2/y.mcap")
    assert found_in(tmp_path) == {
        "a-bag": "a.bag",
        "b-bag": "b.bag",
        "b-mcap": "b.mcap",
        "c": "c.db3.zstd",
        "a/day.2/x": "a/day.2/x.mcap",
        "a/day.2/y": "a/day.2/y.mcap",
        "split": "split",
    }
    assert found_in(tmp_path / "split") == {}


def test_a_folder_of_images_is_still_one_recording(cli, data, tmp_path):
    save(data / "1.png", simulated_scan())
    text = cli("enhance", data, tmp_path / "out", "--sensor", "radiate", *QUICK)
    assert "left out: city_1_0, fog_6_0" in text
    assert visible(tmp_path / "out") == ["polar"]


def test_plain_folders_of_scans_are_sequences_where_there_are_no_others(tmp_path):
    touch(tmp_path, "run10/1.png", "run2/1.png", "run2/thumbnails/1.png")
    assert list(found_in(tmp_path)) == ["run2", "run10"]
    assert found_in(tmp_path / "run2") == {}
    save(tmp_path / "run3/navtech/1547131046000000.png", scan_in("oxford"))
    assert list(found_in(tmp_path)) == ["run3/navtech"]  # its rows name their sensor


def test_bad_sequences_are_named_and_resuming_does_only_what_is_left(cli, data, tmp_path):
    out, scan = tmp_path / "out", data / "fog_6_0" / FIRST_SCAN
    (data / "cut_short/Navtech_Polar").mkdir(parents=True)
    touch(data, "broken.mcap", scan)
    text = cli("enhance", data, out, *QUICK, exit_code=1)
    assert "3 of 4 sequences had failures: broken.mcap, cut_short, fog_6_0\n" in text
    written = {path: path.stat().st_ino for path in out.rglob("*.png")}
    assert len(written) == 3
    (data / "broken.mcap").unlink()
    write_radiate(data / "cut_short", scans=1)
    save(scan, simulated_scan())
    assert "pass --resume" in cli("enhance", data, out, *QUICK, exit_code=1)
    assert "edge_gain" in cli(
        "enhance", data, out, *QUICK, "--resume", "--edge-gain=1", exit_code=1
    )
    cli("enhance", data, out, *QUICK, "--resume")
    assert len(list(out.rglob("*.png"))) == 5
    assert written == {path: path.stat().st_ino for path in written}


def test_resuming_does_a_finished_sequence_again_if_its_scans_changed(cli, data, tmp_path):
    out = tmp_path / "out"
    cli("enhance", data, out, *QUICK)
    (data / "fog_6_0" / FIRST_SCAN).unlink()
    touch(out, "fog_6_0/polar/mine.png")
    assert cli("enhance", data, out, *QUICK, "--resume").count("already done") == 1
    assert visible(out / "fog_6_0/polar") == ["000002.png", "mine.png"]


@pytest.mark.parametrize("name", ["out", "out.mcap"])
def test_an_interrupted_overwrite_resumes_as_one(cli, interrupted, data, tmp_path, name):  # noqa: F811
    words = "enhance", data, tmp_path / name, *QUICK
    cli(*words)
    turn_over(data / "fog_6_0" / FIRST_SCAN)
    interrupted(*words, "--overwrite", at="radar_despeckle.formats.journal.Journal.mark_done")
    assert cli(*words, "--resume").count("Enhanced 2") == 2
    if name == "out":
        first, second = map(load, sorted(tmp_path.glob("out/*/polar/000001.png")))
        assert np.array_equal(first, second)


def test_an_output_that_the_run_did_not_write_is_never_replaced_unasked(cli, data, tmp_path):
    write_text(tmp_path / "out/fog_6_0.mcap", ["mine"])
    for options in ([], ["--resume"]):
        text = cli("enhance", data, tmp_path / "out.mcap", *QUICK, *options, exit_code=1)
        assert "fog_6_0.mcap already exists" in text
    assert (tmp_path / "out/fog_6_0.mcap").read_text() == "mine\n"
    cli("enhance", data, tmp_path / "out.mcap", *QUICK, "--overwrite")
    assert len(open_recording(tmp_path / "out/fog_6_0.mcap")) == 2


def test_an_output_that_would_mix_with_the_input_or_another_run_is_refused(cli, data, tmp_path):
    shutil.move(data / "fog_6_0", data / "bad_weather/fog_6_0")
    before = files_below(tmp_path)
    for output in (data, tmp_path, data / "bad_weather", data / "city_1_0"):
        assert "holds the input" in cli("enhance", data, output, "--overwrite", exit_code=1)
    assert "lies inside" in cli("enhance", data, data / "city_1_0/out", exit_code=1)
    with claim_output(tmp_path / "out", folder=True):
        assert "another run" in cli("enhance", data, tmp_path / "out", exit_code=1)
    assert "none.pt" in cli("enhance", data, tmp_path / "out", "--model=none.pt", exit_code=1)
    assert files_below(tmp_path) == before
