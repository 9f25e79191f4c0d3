import numpy as np
import pytest
import torch
from scipy import ndimage, special

from radar_despeckle.evaluation import metrics
from radar_despeckle.navtech.simulator.speckle import speckle
from radar_despeckle.networks.dggnet import sobel_magnitude
from radar_despeckle.training.networks import losses

RNG = np.random.default_rng(0)
IMAGE, OTHER = RNG.random((2, 24, 28), np.float32)


def batch(image):
    return torch.from_numpy(image)[None, None]


def test_a_tenth_of_the_squared_error_is_a_gain_of_one():
    clean, noise = batch(IMAGE), batch(OTHER)
    gain = losses.denoising_gain(clean + noise / 10**0.5, clean + noise, clean, torch.ones(1))
    assert gain == pytest.approx(-1, abs=1e-3)


def test_total_variation_is_isotropic():
    rows, columns = np.mgrid[:8, :8].astype(np.float32)
    assert losses.total_variation(batch(3 * rows + 4 * columns)) == pytest.approx(5)


def test_the_loss_and_the_metric_agree_on_beta():
    mixed = IMAGE + OTHER
    assert metrics.beta(mixed, IMAGE) == pytest.approx(0.5**0.5, abs=0.06)
    assert losses.beta(batch(mixed), batch(IMAGE)) == pytest.approx(metrics.beta(mixed, IMAGE))


@pytest.mark.parametrize("order", [1.0, 1.2])
def test_fractional_variation_uses_binomial_weights(order):
    taps = (-1) ** np.arange(16) * special.binom(order, np.arange(16))
    down, across = (np.apply_along_axis(np.convolve, a, IMAGE, taps, "valid") for a in (0, 1))
    expected = np.hypot(down[:, 15:], across[15:]).mean()
    assert losses.fractional_total_variation(batch(IMAGE), order) == pytest.approx(expected, 1e-4)


def test_the_gradient_is_a_quarter_of_sobel():
    expected = np.hypot(*(ndimage.sobel(IMAGE, axis, mode="nearest") for axis in (0, 1))) / 4
    np.testing.assert_allclose(sobel_magnitude(batch(IMAGE))[0, 0], expected, atol=1e-5)


@pytest.mark.parametrize("looks", [1, 4, 16])
@pytest.mark.parametrize("spread", [None, (1.0, 0.6)])
def test_speckle_has_its_looks_and_its_correlation(looks, spread):
    power = speckle((300, 300), looks, np.random.default_rng(1), spread) ** 2
    assert power.mean() == pytest.approx(1, abs=0.03)
    assert 1 / power.var() == pytest.approx(looks, rel=0.08)
    down = np.corrcoef(power[1:].ravel(), power[:-1].ravel())[0, 1]
    across = np.corrcoef(power[:, 1:].ravel(), power[:, :-1].ravel())[0, 1]
    assert (down, across) == pytest.approx((0.61, 0.2) if spread else (0, 0), abs=0.03)
