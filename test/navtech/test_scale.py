"""The same scene gives the same result on any scale, or the scale is asked for."""

import cv2
import numpy as np
import pytest
from layouts import decibel_scan, load, simulated_scan

from radar_despeckle import Despeckler, Detector, EdgeMapper, PolarToCartesian, RadarError
from radar_despeckle.navtech.simulator.speckle import speckle


@pytest.fixture(scope="module")
def clean():
    return Despeckler()(simulated_scan())


@pytest.mark.parametrize("hot", [256, 65535])
def test_a_hot_pixel_changes_nothing_else(clean, hot):
    scan = simulated_scan().astype(np.uint16)
    scan[300, 100] = hot
    result = Despeckler()(scan)
    assert result[300, 100] == hot
    difference = abs(result.astype(int) - clean)
    difference[280:320, 80:120] = 0
    assert difference.max() <= 2
    assert difference.mean() < 0.05


@pytest.mark.parametrize(
    ("dtype", "factor"),
    [(np.uint16, 1), (np.uint16, 16), (np.uint16, 256), (np.float32, 1), (np.float32, 1 / 255)],
)
def test_real_scans_give_the_same_detections_on_any_scale(real_data, dtype, factor):
    for sensor, pattern in (("radiate", "radiate/*/Navtech_Polar"), ("mulran", "mulran/polar")):
        scan = load(min((real_data / "navtech").glob(f"{pattern}/*.png")))
        expected = len(Detector(sensor)(Despeckler(sensor)(scan)))
        found = Detector(sensor)(Despeckler(sensor)(scan.astype(dtype) * factor))
        assert len(found) == pytest.approx(expected, rel=0.04)


def test_a_twelve_bit_scan_gives_its_detections(clean):
    found = Detector()(Despeckler()(simulated_scan().astype(np.uint16) * 16))
    assert len(found) == pytest.approx(len(Detector()(clean)), rel=0.05)


@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
def test_blank_spokes_have_no_say_in_the_scale(method):
    scan = simulated_scan().copy()
    scan[:, 180:] = 0
    detect = Detector(method=method, despeckled=False)
    assert np.array_equal(detect(scan.astype(np.float32)), detect(scan))


@pytest.mark.parametrize("factor", [4, 64])
def test_ten_and_fourteen_bits_are_asked_about(clean, factor):
    scan = simulated_scan().astype(np.uint16) * factor
    for stage in (Despeckler, EdgeMapper, Detector):
        with pytest.raises(RadarError, match="set full_scale"):
            stage()(scan)
    assert PolarToCartesian()(scan).shape == (1152, 1152)  # which needs no scale
    assert abs(Despeckler(full_scale=255 * factor)(scan) / factor - clean).max() <= 1


def test_a_stream_keeps_its_scale_through_an_unclear_scan():
    detect, scan = Detector(despeckled=False), simulated_scan().astype(np.uint16)
    detect(scan)
    scan[:, :8] = 300
    assert np.array_equal(detect(scan), Detector(despeckled=False, full_scale=255)(scan))
    with pytest.raises(RadarError, match="set full_scale"):
        Detector()(scan)


def test_a_scan_in_decibels_is_refused_by_name():
    with pytest.raises(RadarError, match="decibels"):
        Despeckler()(decibel_scan())


@pytest.fixture(scope="module")
def picture():
    """A clean image, and the same with four looks of speckle."""
    rng = np.random.default_rng(0)
    patches = rng.uniform(0.1, 0.8, (6, 6)).astype(np.float32)
    truth = cv2.resize(patches, (96, 96), interpolation=cv2.INTER_NEAREST)
    return truth, truth * speckle(truth.shape, 4, rng)


def psnr(image, truth):
    return -10 * np.log10(np.mean((image - truth) ** 2))


@pytest.mark.parametrize(
    ("dtype", "factor"),
    [(np.float32, 255), (np.float32, 1e-6), (np.float64, 1e9), (np.uint16, 400), (np.uint8, 60)],
)
def test_an_image_comes_out_as_well_in_any_range(picture, dtype, factor):
    truth, noisy = picture
    scaled = noisy * factor
    scaled = (scaled if np.dtype(dtype).kind == "f" else scaled.round()).astype(dtype)
    known = psnr(Despeckler("image", full_scale=1.0)(noisy), truth)
    assert known > psnr(noisy, truth) + 12
    result = Despeckler("image")(scaled)
    assert result.dtype == dtype
    assert psnr(result / factor, truth) > known - 0.5
    edges = EdgeMapper("image")
    assert abs(edges(scaled) / factor - edges(noisy)).mean() < 0.01


def test_a_point_target_keeps_its_value_and_spoils_nothing(picture):
    truth, noisy = picture
    despeckle, bright = Despeckler("image"), noisy.copy()
    bright[8, 8] = 3000
    result = despeckle(bright)
    assert result[8, 8] == 3000
    assert psnr(result[32:], truth[32:]) > psnr(despeckle(noisy)[32:], truth[32:]) - 0.3


def test_decibels_are_named_and_then_handled(picture):
    _, noisy = picture
    decibels = 20 * np.log10(noisy)
    decibels[0, 0] = np.nan
    with pytest.raises(RadarError, match="for decibels set decibels"):
        Despeckler("image")(decibels)
    result = Despeckler("image", decibels=True)(decibels)
    assert np.isnan(result[0, 0])
    assert abs(10 ** (result / 20) - Despeckler("image")(noisy))[8:].max() < 0.01


def test_an_evenly_bright_image_is_filtered_too():
    flat = 300 * speckle((64, 80), 4, np.random.default_rng(0))
    assert Despeckler("image")(flat).std() < flat.std() / 5
