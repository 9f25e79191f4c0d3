"""A scan is placed by what is known of it, in space and in time, or it is refused."""

import numpy as np
import pytest
from layouts import LIVE, REFLECTOR, TIMES, brightest, load, scan_in, simulated_scan

from radar_despeckle import Despeckler, Detector, PolarToCartesian, RadarError
from radar_despeckle.navtech.sensors.recognition import recognise
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings


def unpack(image, stamp=None, **settings):
    return Sensor(SensorSettings(**settings)).unpack(image, stamp)


@pytest.mark.parametrize("shape", [(2000, 400), (385, 3768), (1152, 1152), (577, 400), (500, 500)])
@pytest.mark.parametrize("stage", [Despeckler, Detector, PolarToCartesian])
def test_other_shapes_are_not_taken_for_radiates(stage, shape):
    with pytest.raises(RadarError, match="not from radiate: set sensor"):
        stage()(np.resize(simulated_scan(), shape))


def test_naming_the_axis_does_not_give_the_scale():
    with pytest.raises(RadarError, match="not from radiate"):
        Detector(azimuth_axis="rows")(scan_in("official_driver"))
    with pytest.raises(RadarError, match="not from mulran"):
        Detector("mulran")(np.resize(simulated_scan(), (6848, 400)))


def test_a_resized_scan_needs_its_bin_size():
    halved = scan_in("radiate").reshape(288, 2, 400).mean(1).astype(np.uint8)
    with pytest.raises(RadarError, match="range_resolution"):
        Detector()(halved)
    cartesian = PolarToCartesian(range_resolution=0.347222)(halved)
    assert brightest(cartesian, 0.347222) == pytest.approx(REFLECTOR, abs=0.2)


@pytest.mark.parametrize("rows", [396, 330, 150, 2])
@pytest.mark.parametrize("stage", [Detector, PolarToCartesian])
@pytest.mark.parametrize("axis", ["auto", "rows"])
def test_a_partial_sweep_is_not_stretched(stage, rows, axis):
    with pytest.raises(RadarError, match=f"partial sweep of {rows} azimuths"):
        stage(**LIVE, azimuth_axis=axis)(scan_in("mono16_driver")[:rows])


def test_a_radar_with_fewer_azimuths_is_the_users_to_name():
    scan = scan_in("official_driver").reshape(200, 2, -1).mean(1).astype(np.uint8)
    cartesian = PolarToCartesian(**LIVE, azimuths=200)(scan)
    assert brightest(cartesian, 0.1752) == pytest.approx(REFLECTOR, abs=0.3)


def test_a_partial_scan_with_encoder_angles_is_drawn_in_its_place():
    cartesian = PolarToCartesian("oxford")(scan_in("oxford")[:150])
    assert brightest(cartesian, 0.1728) == pytest.approx(REFLECTOR, abs=0.1)


def test_the_sweep_driver_stamps_the_start_and_the_official_one_the_end():
    assert unpack(scan_in("mono16_driver"), **LIVE).start == 0
    assert unpack(scan_in("official_driver"), **LIVE).start == -0.25
    assert unpack(scan_in("mono16_driver"), **LIVE, stamp_position="end").start == -0.25


@pytest.mark.parametrize("late", [0, 0.1, 0.27])
@pytest.mark.parametrize("sensor", ["boreas", "mulran"])
def test_row_times_say_where_the_stamp_lies(sensor, late):
    scan, stamp = scan_in(sensor), TIMES[sensor] * 10**9 + round(late * 1e9)
    assert unpack(scan, stamp, sensor=sensor).start == pytest.approx(-late)
    detect, speed = Detector(sensor, despeckled=False), 14.0
    still, moving = (detect(scan, (forward, 0, 0), stamp)[:, 0].mean() for forward in (0, speed))
    # The beam meets the reflector 20 ms into its turn.
    assert moving - still == pytest.approx(speed * (0.02 - late), abs=0.1)


def test_a_stamp_on_another_clock_falls_back_on_the_sensors_custom():
    scan = unpack(scan_in("boreas"), (TIMES["boreas"] + 37) * 10**9, sensor="boreas")
    assert scan.start == pytest.approx(-0.125, abs=0.002)


def test_fomo_is_not_boreas(real_data):
    (path,) = (real_data / "navtech" / "fomo").glob("*.png")
    image, stamp = load(path), int(path.stem) * 1000
    assert recognise(image, stamp) == "fomo"
    assert recognise(image, stamp + 124_400_000) == "boreas"
    assert recognise(image) is None
    scan = unpack(image, stamp, sensor="fomo")
    assert (scan.start, scan.bin_size, scan.first_range) == (0, 0.0438, 0.0219)
    assert unpack(image, stamp, sensor="boreas").start == 0
