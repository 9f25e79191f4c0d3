import numpy as np
import pytest
from layouts import load

from radar_despeckle import Despeckler, Detector, RadarError
from radar_despeckle.navtech.simulator.receiver import Echoes, Receiver


def flat_scan():
    return np.full((576, 400), 20, np.uint8)


def test_a_point_has_ros_axes_and_its_count():
    scan = flat_scan()
    scan[115, 99] = 90
    angle, metres = np.radians(99.5 * 0.9), 115.5 * 0.173611
    expected = [[metres * np.cos(angle), -metres * np.sin(angle), 0, 90]]
    assert Detector()(scan) == pytest.approx(np.array(expected), abs=1e-3)


def test_cfar_follows_the_background():
    scan = flat_scan()
    scan[:, 200:] = 80
    scan[300, [100, 300]] = 85
    assert np.sign(Detector()(scan)[:, 1]).tolist() == [-1]


def test_k_strongest_keeps_k_an_azimuth_within_the_range_limits():
    scan = flat_scan()
    scan[[5, 100, 200, 300, 400, 500], 7] = 250, 100, 110, 120, 130, 240
    points = Detector(method="k_strongest", k=3, max_detection_range=80)(scan)
    assert sorted(points[:, 3].round()) == [110, 120, 130]


@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
def test_noise_alone_gives_next_to_nothing(method):
    nothing = Echoes(np.zeros((1152, 800), np.float32), np.zeros((576, 400), np.float32))
    noise = Receiver().measure(nothing, np.random.default_rng(0)).round().astype(np.uint8)
    assert len(Detector(method=method, despeckled=False)(noise)) <= 5
    assert len(Detector(method=method)(Despeckler()(noise))) == 0


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
def test_a_blank_or_saturated_scan_has_no_points(method, value):
    assert Detector(method=method)(np.full((576, 400), value, np.uint8)).shape == (0, 4)


@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
@pytest.mark.parametrize(("sensor", "folder"), [("radiate", "Navtech_Polar"), ("oxford", "radar")])
def test_defaults_give_a_usable_cloud_on_real_scans(request, sensor, folder, method):
    raw = load(min((request.getfixturevalue(sensor) / folder).glob("*.png")))
    assert 300 < len(Detector(sensor, method=method, despeckled=False)(raw)) < 4800
    assert 300 < len(Detector(sensor, method=method)(Despeckler(sensor)(raw))) < 4800


def test_an_ordinary_image_has_no_detections():
    with pytest.raises(RadarError, match="no polar geometry"):
        Detector("image")(flat_scan())
