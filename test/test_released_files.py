"""What an earlier release stored opens whole. A release is named by its commit."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest
import rasterio
import torch
from gpr_surveys import LIVE, events, feed, road_with_points
from safetensors.torch import load_file

from radar_despeckle.formats.atomic import files_below
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.median_filter import LearnedMedian
from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.gpr.simulator import Drive, record
from radar_despeckle.gpr.swath import Window
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.networks.model_files import load_model
from radar_despeckle.pipelines.live_mosaic import LiveMosaic
from radar_despeckle.pipelines.mosaic import Mosaic

FARTHER = road_with_points([], 4, origin=500_030 + 5_300_000j)


@pytest.fixture(params=["605db1b"])
def released(request, real_data, tmp_path):
    """A copy that can be written to."""
    source, copy = real_data / "released" / request.param, tmp_path / "released"
    for name in files_below(source):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, copy / name)
    return copy


def stored_tiles(folder):
    tiles = {}
    for path in folder.glob("*.tif"):
        with rasterio.open(path) as file:
            tiles[path.name] = file.read()
    return tiles


def assert_draws(mosaic, tiles):
    assert len(tiles) == 2
    for name, values in tiles.items():
        drawn = mosaic.render(mosaic.tiles()[name])
        assert np.array_equal(np.isnan(drawn), np.isnan(values))
        # Rounding on another processor may tip the filter's choice for a pixel.
        assert np.isclose(drawn, values, rtol=1e-4)[~np.isnan(values)].mean() > 0.999


def test_a_mosaic_draws_the_tiles_that_it_was_stored_with(released):
    folder = released / "mosaic"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with Mosaic(folder) as mosaic:
        assert_draws(mosaic, stored_tiles(folder))
        report = json.loads((folder / "report.json").read_text())
        assert mosaic.describe() == report["summary"][:2]
        assert mosaic.layout.settings == report["settings"] and mosaic.cracks() == []
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_a_mosaic_is_continued(released):
    folder = released / "mosaic"
    tiles = stored_tiles(folder)
    settings = LiveSettings(**LIVE | {"permittivity": 0.0, "max_depth": 0.0})
    with closing(LiveMosaic(folder, settings)) as live:
        feed(live, events(record(FARTHER, Drive(((0, 0), (1, 4)))), 20))
        live.end_lane()
        live.write()
    with Mosaic(folder) as mosaic, rasterio.open(folder / "mosaic.vrt") as joined:
        assert_draws(mosaic, tiles)
        assert np.isfinite(mosaic.render(Window.centred(FARTHER.origin + 2, 0.02, 9, 9))).all()
        assert joined.bounds.left < 500_000 and joined.bounds.right > 500_034
    (earlier,) = json.loads((folder / "report.json").read_text())["earlier_runs"]
    assert "Placed 161 of 161 scans" in earlier[2] and not list(folder.glob("*.kept*"))


def test_a_mosaic_is_replaced(released, cli, tmp_path):
    write_mala(tmp_path / "lane.rd3", record(FARTHER, Drive(((0, 0), (1, 4)))).line)
    options = "--permittivity", 6, "--max-depth", 0.4, "--cell-size", 0.05, "--overwrite"
    for folder in (released / "mosaic", tmp_path / "new"):
        cli("mosaic", tmp_path / "lane.rd3", folder, *options)
    assert files_below(released / "mosaic") == files_below(tmp_path / "new")


def test_weights_are_loaded_whole_and_despeckle(released):
    path = released / "weights.safetensors"
    loaded = dict(load_model(str(path)).state_dict())
    torch.testing.assert_close(loaded, load_file(path), rtol=0, atol=0, check_dtype=False)
    speckle = np.random.default_rng(0).gamma(4, 0.05, (64, 64)).astype(np.float32)
    assert Despeckler(model=str(path), sensor="image")(speckle).std() < speckle.std()


def test_a_median_policy_removes_impulses(released):
    rng = np.random.default_rng(0)
    clean = np.tile(np.linspace(0.3, 0.7, 64, dtype=np.float32), (64, 1))
    noisy = np.where(rng.random(clean.shape) < 0.05, np.float32(1), clean)
    filtered = LearnedMedian(released / "median-policy.safetensors")(noisy)
    assert np.abs(filtered - clean).mean() < 0.2 * np.abs(noisy - clean).mean()


def test_a_checkpoint_is_resumed(released, cli):
    path = released / "weights.safetensors"
    checkpoint = released / "weights.safetensors.checkpoint"
    before = {name: value.clone() for name, value in load_file(checkpoint).items()}
    options = "--scenes", 4, "--steps", 400, "--minutes", 1e-9, "--resume"
    assert "after 83 of 400 steps" in cli("train", "network", "spnet-navtech", path, *options)
    after = load_file(checkpoint)
    weights = [name for name in before if name.startswith("network/")]
    assert before.keys() <= after.keys()
    assert 0 < max((after[name] - before[name]).abs().max() for name in weights) < 0.05
