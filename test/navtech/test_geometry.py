import cv2
import numpy as np
import pytest
from layouts import LIVE, REFLECTOR, SETTINGS, brightest, load, scan_in, simulated_scan

from radar_despeckle import Despeckler, Detector, EdgeMapper, PolarToCartesian, RadarError
from radar_despeckle.navtech.sensors.recognition import recognise
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings

CELL = 0.17


@pytest.mark.parametrize("layout", SETTINGS)
def test_every_layout_puts_the_reflector_in_the_same_place(layout):
    raw = scan_in(layout)
    convert = PolarToCartesian(**SETTINGS[layout])
    despeckled = Despeckler(**SETTINGS[layout])(raw)
    assert (despeckled.shape, despeckled.dtype) == (raw.shape, raw.dtype)
    for scan in (raw, despeckled):
        place = brightest(convert(scan), convert.grid(scan).resolution)
        assert np.linalg.norm(place - REFLECTOR) < CELL / 2
    for method in ("cfar", "k_strongest"):
        points = Detector(**SETTINGS[layout], method=method)(despeckled)
        assert np.linalg.norm(points[:, :2] - REFLECTOR, axis=1).max() < 2
        strong = points[points[:, 3] > 70]
        centre = np.average(strong[:, :2], axis=0, weights=strong[:, 3] - 70)
        assert np.linalg.norm(centre - REFLECTOR) < CELL


@pytest.mark.parametrize("layout", ["oxford", "boreas", "boreas_upgraded", "mulran"])
def test_metadata_names_the_sensor_and_passes_through(layout):
    raw = scan_in(layout)
    assert recognise(raw) == SETTINGS[layout]["sensor"]
    for pipeline in (Despeckler, EdgeMapper):
        assert np.array_equal(pipeline(**SETTINGS[layout])(raw)[:, :11], raw[:, :11])


def test_smooth_counts_are_not_taken_for_metadata():
    scan = np.full((576, 400), 15, np.uint8)
    scan[:, :11] += np.random.default_rng(0).integers(0, 2, (576, 11), np.uint8)
    assert recognise(scan) is None
    assert PolarToCartesian()(scan).shape == (1152, 1152)


@pytest.mark.parametrize(
    ("layout", "sensor", "advice"),
    [
        ("oxford", "radiate", "set sensor to oxford"),
        ("boreas", "oxford", "set sensor to boreas"),
        ("official_driver", "radiate", "set sensor"),
        ("mulran_plain", "radiate", "set sensor"),
        ("radiate", "oxford", "lacks the 11 bytes"),
    ],
)
def test_another_sensors_scan_is_refused(layout, sensor, advice):
    with pytest.raises(RadarError, match=advice):
        PolarToCartesian(sensor)(scan_in(layout))


def test_a_live_driver_needs_its_scale_and_an_unclear_axis_is_asked_for():
    with pytest.raises(RadarError, match="range_resolution"):
        PolarToCartesian("navtech")
    square = np.ones((400, 400), np.uint8)
    with pytest.raises(RadarError, match="azimuth_axis"):
        PolarToCartesian(**LIVE)(square)
    assert PolarToCartesian(**LIVE, azimuth_axis="rows")(square).shape == (200, 200)


def test_cartesian_image_matches_radiates_own(radiate):
    theirs = sorted((radiate / "Navtech_Cartesian").glob("*.png"))
    assert len(theirs) == 3
    for path in theirs:
        ours = PolarToCartesian()(load(radiate / "Navtech_Polar" / path.name))
        assert np.corrcoef(ours.ravel(), cv2.imread(str(path), 0).ravel())[0, 1] >= 0.94


@pytest.mark.parametrize(
    ("settings", "size", "resolution"),
    [
        ({"cartesian_size": 500}, 500, 0.4),
        ({"cartesian_resolution": 0.5}, 400, 0.5),
        ({"cartesian_size": 801, "cartesian_resolution": 0.1}, 801, 0.1),
    ],
)
def test_size_and_resolution_are_the_users(settings, size, resolution):
    cartesian = PolarToCartesian(**settings)(scan_in("radiate"))
    assert cartesian.shape == (size, size)
    assert np.linalg.norm(brightest(cartesian, resolution) - REFLECTOR) < CELL


def test_min_range_blanks_the_centre_and_the_rest_has_no_seam():
    cartesian = PolarToCartesian(min_range=10)(np.full((576, 400), 200, np.uint8))
    metres = np.hypot(*(np.mgrid[:1152, :1152] - 575.5)) * 0.173611
    assert not cartesian[(metres < 9.9) | (metres > 100.1)].any()
    assert (cartesian[(metres > 10.1) & (metres < 99.9)] == 200).all()


def test_an_anticlockwise_radar_is_mirrored():
    x, y = REFLECTOR
    scan = scan_in("radiate")
    assert brightest(PolarToCartesian(clockwise=False)(scan), 0.173611) == pytest.approx(
        (x, -y), abs=CELL
    )
    points = Detector(clockwise=False, despeckled=False)(scan)
    assert points[points[:, 3].argmax(), :2] == pytest.approx((x, -y), abs=0.4)


def test_short_gaps_are_bridged_and_long_ones_stay_black():
    scan = np.full((576, 400), 100, np.uint8)
    scan[:, [0, 399, 100, 101]] = 0
    scan[:, 180:220] = 0
    cartesian = PolarToCartesian()(scan)
    assert (cartesian[100:570, 500:650] == 100).all()
    assert (cartesian[560:600, 600:1100] == 100).all()
    assert not cartesian[800:1100, 560:590].any()


def test_oxfords_invalid_rows_are_not_drawn_or_detected():
    scan = scan_in("oxford")
    scan[300, 10], scan[300, 1000:1010] = 0, 255
    assert PolarToCartesian("oxford")(scan).max() <= 150
    assert Detector("oxford", despeckled=False)(scan)[:, 3].max() <= 150


def test_a_row_lost_with_its_metadata_moves_nothing():
    scan = scan_in("oxford")
    scan[[0, 200, 399]] = 0
    assert brightest(PolarToCartesian("oxford")(scan), 0.1728) == pytest.approx(
        REFLECTOR, abs=CELL / 2
    )


def test_size_may_change_between_scans():
    convert, scan = PolarToCartesian(range_resolution=0.173611), simulated_scan()
    first = convert(scan)
    assert convert(scan[:300, :399]).shape == (600, 600)
    assert np.array_equal(convert(scan), first)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64, ">u2"])
def test_pixel_types_are_kept(dtype):
    scan = simulated_scan()
    cartesian = PolarToCartesian()(scan.astype(dtype))
    assert cartesian.dtype == np.dtype(dtype).newbyteorder("=")
    assert abs(cartesian.astype(float) - PolarToCartesian()(scan)).max() <= 1


def test_too_fine_a_grid_is_refused():
    with pytest.raises(RadarError, match="past the limit"):
        PolarToCartesian(cartesian_resolution=0.01)(simulated_scan())


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("factor", [3, 4, 288])
def test_coarser_bins_are_means(dtype, factor):
    image = (255 - simulated_scan() // 8).astype(dtype)
    coarse = Sensor(SensorSettings()).unpack(image).coarsened(factor).counts
    assert coarse.dtype == dtype
    assert abs(coarse - image.reshape(-1, factor, 400).mean(1, float)).max() <= 0.5
