"""What a driver needs from the radar despeckler: no target dimmed, erased or invented."""

from itertools import islice

import cv2
import numpy as np
import pytest
import torch

from radar_despeckle import Despeckler
from radar_despeckle.evaluation.real_scans.scores import ScanScorer, isolated_reflectors
from radar_despeckle.navtech.simulator.receiver import Echoes, Receiver
from radar_despeckle.navtech.simulator.scene_sets import TEST, simulate
from radar_despeckle.networks.peaks import with_peaks_kept

RECEIVERS = [
    Receiver(),
    Receiver(looks=1, counts_per_db=2.0),
    Receiver(counts_per_db=2.0, floor_counts=7, stepped=True),
]


@pytest.fixture(scope="module")
def despeckle():
    return Despeckler()


def pure_noise(receiver, count):
    nothing = Echoes(np.zeros((1152, 800), np.float32), np.zeros((576, 400), np.float32))
    turns = receiver.turns(nothing, np.random.default_rng(0))
    return np.rint(list(islice(turns, count))).astype(np.uint8)


@pytest.mark.parametrize("receiver", RECEIVERS)
def test_pure_noise_yields_no_invented_targets(despeckle, receiver):
    for noise in pure_noise(receiver, 4):
        clean = despeckle(noise)
        assert not isolated_reflectors(clean).any()
        assert clean.max() < noise.max()
        # Whatever is left 5 dB above the floor was measured at least that high.
        left = clean > noise.mean() + 5 * receiver.counts_per_db
        assert left.mean() < 1e-3
        assert (clean[left] <= cv2.dilate(noise, np.ones((3, 3), np.uint8))[left]).all()


@pytest.mark.parametrize("receiver", RECEIVERS)
def test_weak_targets_stand_out_of_the_floor(despeckle, receiver):
    assert ScanScorer(pure_noise(receiver, 6))(despeckle)["weak_found"] >= 0.93


def test_no_network_can_dim_a_strong_reflector():
    scan = simulate(TEST, 2, 1)[0]
    images = torch.from_numpy(scan / 255)[None, None]
    lost = scan - with_peaks_kept(images, torch.full_like(images, -20 / 255))[0, 0].numpy() * 255
    reflectors = isolated_reflectors(scan.astype(np.uint8))
    assert reflectors.sum() > 100
    assert np.quantile(lost[reflectors], 0.95) < 0.01
    assert np.quantile(lost, 0.02) == pytest.approx(20, abs=0.01)
