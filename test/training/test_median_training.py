import json

import numpy as np
import torch
from click.testing import CliRunner
from safetensors import safe_open
from safetensors.torch import load_file

from radar_despeckle.cli import main
from radar_despeckle.evaluation.gpr.roads import grey_slices, roads
from radar_despeckle.evaluation.gpr.tables import psnr_gains
from radar_despeckle.gpr.median_filter import LearnedMedian, bordered
from radar_despeckle.gpr.median_filter.pixel_states import pixel_states
from radar_despeckle.gpr.median_filter.policy import ACTIONS, BUNDLED, load_table
from radar_despeckle.gpr.simulator.noise import add_noise
from radar_despeckle.training.median.dqn import QNetwork, Replay
from radar_despeckle.training.median.examples import example
from radar_despeckle.training.median.settings import MedianRecipe


def test_the_bundled_table_is_the_bundled_network():
    network, weights = QNetwork(), load_file(BUNDLED)
    del weights["windows"]
    network.load_state_dict(weights)
    assert [layer.out_features for layer in network.layers[:-1:2]] == [64, 128, 64]
    values = network.every_value().numpy()
    chosen = values[np.arange(len(values)), np.searchsorted(ACTIONS, load_table())]
    assert (values.max(axis=1) - chosen).max() < 1e-5  # another processor may round a tie apart

    image = add_noise(np.full((64, 64), 0.3, np.float32), "impulse", np.random.default_rng(0))
    states = pixel_states(bordered(image)).ravel()
    direct = ACTIONS[network(torch.from_numpy(states)).argmax(dim=1).numpy()]
    assert LearnedMedian().counted(image)[1] == np.count_nonzero(direct) > 0


def test_the_bundled_policy_was_made_by_the_default_recipe():
    with safe_open(BUNDLED, "np") as file:
        assert json.loads(file.metadata()["recipe"]) == MedianRecipe().model_dump()


def test_the_reward_favours_keeping_a_crack_and_removing_an_impulse():
    clean = np.full((21, 21), 0.2, np.float32)
    clean[5] = 0.8
    noisy = clean.copy()
    noisy[15, 10] = 1
    best = ACTIONS[example(noisy, clean).rewards.argmax(axis=1)].reshape(clean.shape)
    assert np.argwhere(best).tolist() == [[15, 10]]
    assert best[15, 10] == 3


def test_replay_forgets_the_oldest():
    replay = Replay(10)
    for first in (0, 7):
        replay.add(np.arange(first, first + 7), np.arange(first, first + 7) % 4)
    pixels, actions = replay.sample(np.random.default_rng(0), 500)
    assert set(pixels) == set(range(4, 14))
    assert np.array_equal(actions, pixels % 4)


def test_no_road_is_in_two_splits():
    splits = ("training", "validation", "test")
    assert len({road.seed for split in splits for road in roads(split, 1000, 2.0)}) == 3000


def test_a_short_training_learns_to_tell_the_noises_apart(tmp_path):
    output = tmp_path / "policy.safetensors"
    options = "--roads 1 --slices-per-road 120 --epochs 40 --target-renewal 20 --learning-rate 2e-3"
    threads = torch.get_num_threads()
    result = CliRunner().invoke(main, ["train", "median", str(output), *options.split()])
    torch.set_num_threads(threads)
    assert result.exit_code == 0, result.output
    assert "epoch 40/40" in result.output

    median, slices = LearnedMedian(output), grey_slices("test", 2, side=200)
    methods = {"ours": [lambda image, _: median(image)]}
    assert psnr_gains(slices, "gaussian", methods, 0)["ours"] > 9
    assert psnr_gains(slices, "impulse", methods, 0)["ours"] > 15
    assert median.counted(slices[0])[1] < 0.3 * slices[0].size

    again = CliRunner().invoke(main, ["train", "median", str(output)])
    assert again.exit_code == 1 and "--overwrite" in again.output


def test_evaluate_prints_the_three_experiments():
    result = CliRunner().invoke(main, ["evaluate", "gpr", "--slices", "1", "--roads", "1"])
    assert result.exit_code == 0, result.output
    cells = (line.split("|")[1:-1] for line in result.output.splitlines() if "|" in line)
    rows = {name.strip(): [cell.strip() for cell in rest] for name, *rest in cells}
    for name in ("Gaussian", "Bilateral", "Wiener", "Non-local means", "Learned adaptive median"):
        assert len(rows[name]) == 6 and min(map(float, rows[name])) > 3
    assert float(rows["impulse, low (5%)"][1]) < float(rows["impulse, high (20%)"][1]) < 0.3
    assert int(rows["noisy, filtered"][0].split()[0]) > 2
