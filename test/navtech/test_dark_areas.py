"""SAR and sonar images span several decades of brightness."""

import numpy as np
import pytest

from radar_despeckle import Despeckler, EdgeMapper
from radar_despeckle.navtech.simulator.speckle import speckle


def speckled(clean):
    return clean * speckle(clean.shape, 4, np.random.default_rng(0))


def fields():
    levels = np.random.default_rng(1).uniform(0.3, 0.7, (8, 8)).astype(np.float32)
    return levels.repeat(24, 0).repeat(24, 1)


@pytest.mark.parametrize("model", ["spnet", "dggnet"])
@pytest.mark.parametrize("dimmed", [10, 200, 5000])
def test_a_dark_area_is_despeckled_up_to_its_edge(model, dimmed):
    clean = fields()
    clean[:, 96:] /= dimmed
    noisy = speckled(clean)
    result = Despeckler("image", model)(noisy)
    for columns, decibels in ((np.s_[:96], 10), (np.s_[100:112], 6), (np.s_[112:], 10)):
        before, after = (np.square(image - clean)[:, columns].mean() for image in (noisy, result))
        assert 10 * np.log10(before / after) > decibels


def test_ships_on_dark_water_still_stand_out():
    clean = np.full((192, 192), 0.002, np.float32)
    clean[20::40, 20::40] = 0.05
    result = Despeckler("image", full_scale=1)(speckled(clean))
    assert result[clean > 0.01].min() > 3 * result[clean < 0.01].max()


def test_a_black_margin_stays_black():
    noisy = speckled(fields())
    noisy[:, 96:] = 0
    assert abs(Despeckler("image")(noisy)[:, 96:]).max() < 1e-6


@pytest.mark.parametrize("stage", [Despeckler, EdgeMapper])
def test_an_images_rows_are_not_taken_for_fine_range_bins(stage):
    noisy = speckled(fields())
    assert np.array_equal(stage("image", range_resolution=0.04)(noisy), stage("image")(noisy))
