"""Cells without a measurement make no detections, and hide none."""

import numpy as np
import pytest
from layouts import LIVE, scan_in

from radar_despeckle import Despeckler, Detector
from radar_despeckle.navtech.simulator.receiver import Echoes, Receiver


@pytest.fixture(scope="module")
def noise():
    """Brighter near the radar, as real scans are."""
    nothing = Echoes(np.zeros((1152, 800), np.float32), np.zeros((576, 400), np.float32))
    counts = Receiver().measure(nothing, np.random.default_rng(0))
    return counts + np.linspace(50, 5, 576, dtype=np.float32)[:, None]


@pytest.mark.parametrize("mark", [np.nan, np.inf, -3.4e38, 0])
@pytest.mark.parametrize(("period", "kept"), [(8, 2), (40, 10), (100, 3), (4, 3)])
def test_rings_in_noise_give_no_detections(noise, mark, period, kept):
    scan = noise.copy()
    scan[np.arange(576) % period >= kept] = mark
    assert len(Detector(despeckled=False)(scan)) <= 5
    assert len(Detector()(Despeckler()(scan))) <= 5


def test_blank_rings_of_integers_stay_blank(noise):
    scan = noise.astype(np.uint8)
    scan[np.arange(576) % 40 >= 10] = 0
    clean = Despeckler()(scan)
    assert np.array_equal(clean.any(1), scan.any(1))
    assert len(Detector()(clean)) <= 5


@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
def test_a_target_beside_a_hole_is_found(method):
    scan = scan_in("official_driver").astype(np.float32)
    scan[:, :790] = scan[:, 850:1500] = np.nan
    points = Detector(**LIVE, method=method)(Despeckler(**LIVE)(scan))
    assert len(points)
    assert np.linalg.norm(points[:, :2] - (31, -18), axis=1).max() < 2
