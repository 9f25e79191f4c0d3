from itertools import islice

import numpy as np
import pytest

from radar_despeckle import RadarError
from radar_despeckle.navtech.simulator.clean_scan import clean_scan
from radar_despeckle.navtech.simulator.random_scenes import random_echoes
from radar_despeckle.navtech.simulator.receiver import Receiver
from radar_despeckle.navtech.simulator.scene_sets import TEST, TRAINING, simulate
from radar_despeckle.training.networks.noise_fit import fit_receiver, measure_noise


@pytest.mark.parametrize(
    "receiver",
    [
        Receiver(),
        Receiver(looks=1, floor_counts=8, scintillation_db=4),
        Receiver(looks=3, floor_counts=6, still_clutter=True, stepped=True),
    ],
)
def test_the_clean_scan_is_the_mean_of_many_turns(receiver):
    rng = np.random.default_rng(2)
    echoes = random_echoes(rng)
    turns = np.array(list(islice(receiver.turns(echoes, rng), 12)))
    clean = clean_scan(receiver, echoes, rng)
    error, bright = turns.mean(0) - clean, clean > np.quantile(clean, 0.95)
    assert abs(error[bright].mean()) < 0.5
    assert abs(error[~bright].mean()) < 0.5
    assert error.var() == pytest.approx(turns.var(0, ddof=1).mean() / len(turns), rel=0.1)


def test_scenes_repeat_and_test_scenes_are_not_training_scenes():
    scene = simulate(TRAINING, 0, 1)
    assert np.array_equal(scene, simulate(TRAINING, 0, 1))
    assert np.corrcoef(scene[1].ravel(), simulate(TEST, 0, 1)[1].ravel())[0, 1] < 0.5


def test_a_receivers_noise_is_recovered_from_scans_full_of_echoes():
    rng = np.random.default_rng(4)
    truth = Receiver(range_blur=1.9, looks=1, counts_per_db=3.0, floor_counts=70)
    scans = [np.rint(truth.measure(random_echoes(rng), rng)).astype(np.uint8) for _ in range(2)]
    fit = fit_receiver(measure_noise(scans))
    assert fit.looks == 1
    assert (fit.range_blur, fit.counts_per_db, fit.floor_counts) == pytest.approx((1.9, 3, 70), 0.1)


def test_thresholded_scans_are_refused():
    scan = simulate(TEST, 0, 1)[0].astype(np.uint8)
    with pytest.raises(RadarError, match="thresholded"):
        fit_receiver(measure_noise([scan * (scan > np.quantile(scan, 0.97))]))
