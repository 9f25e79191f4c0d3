"""`unfinished_605db1b` holds three crops of simulated scans, and what that commit left of
`enhance scans OUTPUT --sensor image` when it was killed in the second. SCANS stands for their path.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from layouts import load, save, simulated_scan, write_dataset
from test_enhance_bags import pixels, read_bag

from radar_despeckle.formats.journal import Journal
from radar_despeckle.networks.model_files import BUNDLED

IMAGE = "--sensor", "image"


@pytest.fixture
def old(tmp_path):
    root = shutil.copytree(Path(__file__).with_name("unfinished_605db1b"), tmp_path / "old")
    for run in root.rglob("run.json"):
        run.write_text(run.read_text().replace('"SCANS"', json.dumps(str(root / "scans"))))
    return root


@pytest.fixture
def interrupted(cli, monkeypatch):
    """Runs a command up to its very last step."""

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    def run(*words, at="radar_despeckle.pipelines.enhance.batch.Batch.finish"):
        with monkeypatch.context() as patch:
            patch.setattr(at, interrupt)
            cli(*words, exit_code=1)

    return run


def turn_over(scan):
    save(scan, load(scan)[::-1])
    os.utime(scan, ns=(0, scan.stat().st_mtime_ns + 10**9))  # whatever the clock's step


def despeckled(output):
    if output.is_dir():
        return [load(path) for path in sorted((output / "polar").iterdir())]
    return list(map(pixels, read_bag(output)["/radar/despeckled/polar"]))


@pytest.mark.parametrize("name", ["folders", "drive.mcap"])
def test_a_run_that_the_first_release_left_is_finished(cli, old, name):
    first = np.load(old / ".drive.mcap.unfinished" / "000001.png.despeckled.npy")
    marked = 255 - first  # which no network would give again
    np.save(old / ".drive.mcap.unfinished" / "000001.png.despeckled.npy", marked)
    save(old / "folders" / "polar" / "000001.png", marked)
    cli("enhance", old / "scans", old / name, *IMAGE, "--resume")
    cli("enhance", old / "scans", old / "whole", *IMAGE)
    assert np.array_equal(despeckled(old / name), [marked, *despeckled(old / "whole")[1:]])
    assert len(list(old.rglob("*.unfinished"))) == 1  # the other one


def test_a_setting_that_a_run_did_not_know_had_its_default(cli, old):
    run = old / "folders" / ".unfinished" / "run.json"
    run.write_text(run.read_text().replace('"edge_gain"', '"since_removed"'))
    words = "enhance", old / "scans", old / "folders", *IMAGE, "--resume"
    assert "edge_gain 3.0" in cli(*words, "--edge-gain", 2, exit_code=1)
    cli(*words)


@pytest.mark.parametrize("first_release", [False, True])
@pytest.mark.parametrize("name", ["folders", "drive.mcap"])
def test_a_scan_that_changed_is_done_again(cli, interrupted, old, name, first_release):
    words = "enhance", old / "scans", old / name, *IMAGE
    if not first_release:
        interrupted(*words, "--overwrite")
        (old / "drive.mcap").unlink(missing_ok=True)
    turn_over(old / "scans" / "000001.png")
    cli(*words, "--resume")
    cli("enhance", old / "scans", old / "whole", *IMAGE)
    assert np.array_equal(despeckled(old / name), despeckled(old / "whole"))


@pytest.mark.parametrize(("option", "family"), [("--model", "spnet"), ("--edge-model", "dggnet")])
def test_a_model_that_changed_is_refused(cli, interrupted, old, option, family):
    model = shutil.copy(BUNDLED / f"{family}-navtech.safetensors", old / "mine.safetensors")
    words = "enhance", old / "scans", old / "out", *IMAGE, option, model
    interrupted(*words)
    shutil.copy(BUNDLED / f"{family}.safetensors", model)
    assert f"{model} has changed" in cli(*words, "--resume", exit_code=1)
    shutil.copy(BUNDLED / f"{family}-navtech.safetensors", model)
    cli(*words, "--resume")


def test_a_model_newer_than_the_first_releases_run_is_refused(cli, old):
    model = shutil.copy(BUNDLED / "spnet.safetensors", old / "mine.safetensors")
    run = old / "folders" / ".unfinished" / "run.json"
    run.write_text(json.dumps(json.loads(run.read_text()) | {"model": str(model)}))
    words = "enhance", old / "scans", old / "folders", *IMAGE, "--model", model, "--resume"
    os.utime(model, (0, run.stat().st_mtime + 60))
    assert f"{model} has changed" in cli(*words, exit_code=1)
    os.utime(model, (0, 0))
    cli(*words)


@pytest.mark.parametrize("name", ["in", "in.mcap"])
def test_a_bag_that_changed_is_refused(cli, interrupted, old, name):
    convert = "to-bag", old / "scans", old / name, *IMAGE, "--overwrite"
    cli(*convert)
    interrupted("despeckle", old / name, old / "out")
    interrupted("despeckle", old / name, old / "unchanged")
    cli("despeckle", old / name, old / "unchanged", "--resume")
    save(old / "scans" / "000001.png", simulated_scan())
    cli(*convert)
    assert "has changed" in cli("despeckle", old / name, old / "out", "--resume", exit_code=1)


def test_odometry_that_changed_is_refused(cli, interrupted, tmp_path):
    root = write_dataset(tmp_path / "in", "oxford", scans=1)
    words = "enhance", root, tmp_path / "out", "--compensate-motion", "--cartesian-size", 64
    interrupted(*words)
    (table,) = root.rglob("radar_odometry.csv")
    before = table.read_text()
    table.write_text(before.replace("2.5", "3.5"))
    assert "has changed" in cli(*words, "--resume", exit_code=1)
    table.write_text(before)
    cli(*words, "--resume")


@pytest.mark.parametrize("name", ["bag", "a.mcap"])
def test_resuming_replaces_only_the_bag_that_the_run_was_to_replace(cli, interrupted, old, name):
    convert = "to-bag", old / "scans", old / name, *IMAGE, "--overwrite"
    words = "enhance", old / "scans", old / name, *IMAGE, "--to", "bag"
    at = f"{Journal.__module__}.Journal.mark_done"
    interrupted(*words, at=at)
    cli(*convert)
    assert "already exists" in cli(*words, "--resume", exit_code=1)
    interrupted(*words, "--overwrite", at=at)
    cli(*words, "--resume")
    assert "/radar/edges/polar" in read_bag(old / name)


def test_a_resumed_overwrite_still_removes_the_earlier_scans(cli, interrupted, old):
    words = "despeckle", old / "scans", old / "out", *IMAGE
    cli(*words)
    (old / "scans" / "000003.png").unlink()
    interrupted(*words, "--overwrite", at=f"{Journal.__module__}.Journal.mark_done")
    assert len(list((old / "out").glob("*.png"))) == 3
    cli(*words, "--resume")
    assert len(list((old / "out").glob("*.png"))) == 2
