import json

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from safetensors import safe_open

from radar_despeckle import Despeckler, EdgeMapper
from radar_despeckle.cli import main
from radar_despeckle.evaluation.metrics import psnr
from radar_despeckle.navtech.simulator.speckle import speckle
from radar_despeckle.networks.model_files import BUNDLED, bundled_models
from radar_despeckle.training.networks.recipe import (
    Recipe,
    RunSettings,
    bundled_recipes,
    load_recipe,
)
from radar_despeckle.training.networks.soap import BASIS_LIFETIME
from radar_despeckle.training.networks.speckled_images import SpeckledImages
from radar_despeckle.training.networks.trainer import Trainer, learning_rate
from radar_despeckle.training.networks.untrained import starting_network

QUICK = "--steps 3 --batch 2 --patch 32 --device cpu"


def blocks(seed):
    coarse = np.random.default_rng(seed).integers(40, 200, (5, 6), np.uint8)
    return coarse.repeat(16, 0).repeat(16, 1)


@pytest.fixture
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clean").mkdir()
    for seed in range(6):
        cv2.imwrite(f"clean/{seed}.png", blocks(seed))
    return tmp_path


def train(arguments):
    return CliRunner().invoke(main, ["train", "network", *arguments.split()])


def weights(path):
    with safe_open(path, "pt") as file:
        return torch.cat([file.get_tensor(name).flatten() for name in sorted(file.keys())])


@pytest.mark.parametrize("recipe", ["spnet-small", "dggnet-small"])
def test_training_removes_speckle_and_soap_learns_sooner(images, recipe):
    clean = blocks(99) / np.float32(255)
    noisy = clean * speckle(clean.shape, 4, np.random.default_rng(0))
    brief = "--images clean --steps 80 --batch 4 --patch 32 --correlated 0"
    for optimiser, rate in (("soap", 0.008), ("adam", 0.002)):
        result = train(
            f"{recipe} {optimiser} {brief} --optimiser {optimiser} --learning-rate {rate}"
        )
        assert result.exit_code == 0, result.output
    soap, adam = (psnr(Despeckler("image", model)(noisy), clean) for model in ("soap", "adam"))
    assert soap > adam > psnr(noisy, clean) + 2
    assert sorted(path.name for path in images.iterdir()) == ["adam", "clean", "soap"]


@pytest.mark.parametrize("optimiser", ["soap", "adam"])
def test_a_run_that_stops_and_resumes_ends_as_one_that_did_not(images, optimiser):
    common = f"--images clean {QUICK} --optimiser {optimiser}"
    assert train(f"spnet-small whole {common}").exit_code == 0
    assert "1 of 3 steps" in train(f"spnet-small parts {common} --minutes 1e-9").output
    assert not weights("parts").equal(weights("whole"))
    assert "pass --resume" in train(f"spnet-small parts {common}").output
    assert "made with seed = 0" in train(f"spnet-small parts {common} --resume --seed 1").output
    assert "3 of 3 steps" in train(f"spnet-small parts {common} --resume").output
    assert weights("parts").equal(weights("whole"))
    assert not (images / "parts.checkpoint").exists()


@pytest.mark.parametrize(("name", "optimiser"), [("spnet-small", "soap"), ("dggnet-small", "adam")])
def test_resuming_between_two_of_soaps_bases_changes_no_bit(tmp_path, one_thread, name, optimiser):
    recipe = load_recipe(name, steps=BASIS_LIFETIME + 3, batch=1, patch=32, optimiser=optimiser)
    source, checkpoint = (
        SpeckledImages([blocks(0) / np.float32(255)], recipe.examples),
        tmp_path / "saved",
    )
    whole, resumed = (Trainer(recipe, RunSettings(device="cpu")) for _ in range(2))
    whole.run(source)
    while resumed.step < recipe.steps:  # the time runs out after each step
        resumed = Trainer(recipe, RunSettings(device="cpu", minutes=1e-9))
        if checkpoint.exists():
            resumed.resume(checkpoint)
        resumed.run(source, checkpoint)
    assert all(map(torch.equal, whole.network.parameters(), resumed.network.parameters()))


def test_a_second_stage_carries_on_from_the_first(images):
    assert (
        "2 of 2 steps" in train(f"spnet-small first --images clean {QUICK} --stop-after 2").output
    )
    result = train(f"spnet second --images clean {QUICK} --start-from first --learning-rate 1e-4")
    assert result.exit_code == 0, result.output
    assert 0 < (weights("second") - weights("first")).abs().max() < 0.01


def test_the_seed_decides_the_result_and_workers_do_not(images):
    for name, extra in {"a": "", "b": "--workers 1", "c": "--seed 1"}.items():
        assert train(f"spnet-small {name} --images clean {QUICK} {extra}").exit_code == 0
    assert weights("a").equal(weights("b"))
    assert not weights("a").equal(weights("c"))


@pytest.mark.parametrize(
    ("recipe", "change"),
    [
        *(("spnet-small", f"--prior {prior}") for prior in ("masked", "regions", "none")),
        ("spnet-small", "--without rcab,context,cbam"),
        ("spnet-small", "--tv-summed"),
        ("spnet-small", "--beta-weight 0"),
        *(("dggnet-small", f"--without {name}") for name in ("context", "gradient", "attention")),
        ("dggnet-small", "--ftv-weight 0"),
    ],
)
def test_each_ablation_trains_a_different_model_that_runs(images, recipe, change):
    assert train(f"{recipe} base --images clean {QUICK}").exit_code == 0
    assert train(f"{recipe} other --images clean {QUICK} {change}").exit_code == 0
    assert not weights("base").equal(weights("other"))
    pipeline = Despeckler if recipe == "spnet-small" else EdgeMapper
    assert pipeline("image", "other")(blocks(0)).shape == blocks(0).shape


def test_simulated_scans_train_alike_with_and_without_the_cache(images):
    for name in "ab":
        result = train(f"spnet-navtech {name} {QUICK} --scenes 1 --cache cache")
        assert result.exit_code == 0, result.output
    assert weights("a").equal(weights("b"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nothing out", "neither a file nor one of"),
        ("spnet-small out", "needs --images"),
        ("spnet-navtech out --images clean", "takes no --images"),
        ("spnet-small out --images .", "holds no images"),
        ("spnet-small clean --images clean --overwrite", "is a folder"),
        ("spnet-small clean/0.png --images clean --overwrite", "part of the input"),
        ("spnet-small out --images clean --resume", "checkpoint is not a readable"),
        ("spnet-small out --images clean --without gradient", "rcab, context, cbam"),
        ("spnet-small out --images clean --start-from dggnet-navtech", "is not a spnet"),
        ("spnet-small out --images clean --fewest-looks 30", "most_looks"),
        ("spnet-small out --images clean --steps 0", "steps = 0"),
        ("clean/0.png out", "not valid YAML"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(images, arguments, cause):
    result = train(arguments)
    assert result.exit_code == 1
    assert cause in result.output
    assert [path.name for path in images.iterdir()] == ["clean"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_reads_alike_however_it_was_saved(tmp_path, encoding):
    text = "# café\r\nlearning_rate: 1e-4\r\nwidths: 8 16\r\ncorrelated: 1\r\n"
    (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
    expected = Recipe(learning_rate=1e-4, widths="8 16", correlated=1.0, steps=5)
    assert load_recipe(str(tmp_path / "mine.yaml"), steps=5) == expected


@pytest.mark.parametrize("name", bundled_recipes())
def test_bundled_recipes_build(name):
    network = Trainer(load_recipe(name, start_from=""), RunSettings(device="cpu")).network
    assert network(torch.rand(1, 1, 48, 48)).shape == (1, 1, 48, 48)


@pytest.mark.parametrize("name", bundled_models())
def test_each_bundled_model_was_made_by_its_recipe(name):
    with safe_open(BUNDLED / f"{name}.safetensors", "pt") as file:
        notes = file.metadata()
    recipe = load_recipe(name)
    assert Recipe(**json.loads(notes["recipe"])) == recipe
    assert int(notes["steps_done"]) == recipe.steps


def test_the_papers_size_and_schedule():
    network = starting_network(load_recipe("spnet-paper").architecture, 0)
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(3.359e6, rel=0.02)
    recipe = load_recipe("dggnet-paper")
    rates = [learning_rate(recipe, step) for step in (164, 330, 5665, 10999)]
    assert rates == pytest.approx([5e-5, 1e-4, 5.05e-5, 1e-6], rel=0.01)
