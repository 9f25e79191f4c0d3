import cv2
import numpy as np
import pytest
from layouts import load
from painted import distances, line, painted

from radar_despeckle import Despeckler, Detector, RadarError

BODY = np.concatenate([line(-3 - 0.8j, -3 + 0.8j), line(2.4 - 0.8j, 2.4 + 0.8j), [0.5 - 1.3j]])


@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
@pytest.mark.parametrize("mount_yaw", [0.0, 1.0, -np.pi / 2])
@pytest.mark.parametrize("neighbour", [1.9j, 1 - 1.9j, 3.1 + 0j, -4.5 + 0.5j])
def test_the_vehicle_is_left_out_and_what_is_beside_it_is_not(method, mount_yaw, neighbour):
    turn = np.exp(-1j * mount_yaw)
    scan = painted((BODY * turn, 60), (neighbour * turn, 60))
    points = Detector(method=method, mount_yaw=mount_yaw)(scan)
    assert distances(BODY * turn, points).min() > 0.4
    assert distances(neighbour * turn, points) < 0.2


@pytest.mark.parametrize("clockwise", [True, False])
def test_a_footprint_lies_in_the_vehicles_frame_and_replaces_the_car(clockwise):
    """A narrow lorry, with the radar on its front left corner and looking left."""
    inside, outside = np.array([-7 + 0j, -1 - 0.3j]), np.array([1.5 + 0.5j, 1.4j, -9 + 0j])
    seen = [(places - (0.5 + 0.5j)) * -1j for places in (inside, outside)]
    scan = painted((np.concatenate(seen), 60))
    points = Detector(
        footprint="[ [0.6, .6], [-8, 0.6], [-8., -0.6], [+0.6, -0.6] ]",
        mount_x=0.5,
        mount_y=0.5,
        mount_yaw=np.pi / 2,
        clockwise=clockwise,
    )(scan if clockwise else scan[:, ::-1])
    assert distances(seen[0], points).min() > 1
    assert distances(seen[1], points).max() < 0.2


def test_nav2s_empty_footprint_takes_the_car():
    assert not len(Detector(footprint="[]")(painted((BODY, 60))))


@pytest.mark.parametrize(
    "text",
    [
        "car",
        "[[1, 1], [2, 2]]",
        "[1, 2, 3]",
        "[[1, 1], [2, 2], [3]]",
        "[[1, 1], [2, 2], [3, 0]",
        "[[1, 1], [2, 2], [3, 1e999]]",
        "[[1, 1], [2, 2], [3, '0']]",
        "[" * 500,
    ],
)
def test_a_footprint_that_is_no_polygon_is_refused(text):
    with pytest.raises(RadarError, match=r"footprint = .* three or more corners"):
        Detector(footprint=text)


@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
@pytest.mark.parametrize("deviation", [14, 20])
def test_the_threshold_follows_the_noise(method, deviation):
    noise = np.random.default_rng(0).normal(50, deviation, (576, 400))
    scan = (painted((30 + 10j, 130)) + noise).clip(0, 255).astype(np.uint8)
    points = Detector(method=method, despeckled=False)(scan)
    assert distances(30 + 10j, points) < 0.6
    assert len(points) < 30
    assert len(Detector(method=method, despeckled=False, threshold=28.0)(scan)) > 300


def test_a_lorry_does_not_hide_the_person_before_it():
    scan = painted((20 + 0.1j, 24), (line(22 + 0.1j, 26 + 0.1j), 120))
    assert distances(20 + 0.1j, Detector()(scan)) < 0.3


@pytest.mark.parametrize("middle", [7 + 3.5j, 8 + 0j], ids=["grazed", "across the seam"])
def test_a_faint_stretch_of_a_barrier_is_closed_and_an_opening_is_not(middle):
    along = 1 if middle.imag else 1j
    left, gap, right = (
        line(middle + start * along, middle + end * along)
        for start, end in [(-6, -1.5), (-1.5, 1.5), (1.5, 6)]
    )
    ends = (left, 60), (right, 60)
    assert distances(gap, Detector()(painted(*ends, (gap, 10)))).max() < 0.4
    assert distances(middle, Detector()(painted(*ends))) > 0.9


def test_a_reflector_behind_a_wall_keeps_one_point_and_one_in_view_keeps_all():
    wall = line(-5 + 8j, 5 + 8j)
    points = Detector()(painted((wall, 90), (np.array([1 + 40j, 1 - 40j]), 50)))
    assert ((points[:, 1] > 20).sum(), (points[:, 1] < -20).sum()) == (1, 3)
    assert distances(wall, points).max() < 0.2


def test_the_barrier_in_tiny_foggy_has_no_hole(radiate):
    x, y = Detector()(Despeckler()(load(radiate / "Navtech_Polar" / "000010.png")))[:, :2].T
    along = np.sort(x[(y > 3) & (y < 4.3) & (x > 3) & (x < 11)])
    assert np.diff([3, *along, 11]).max() < 0.7
    assert not ((x > -5.5) & (x < 2.7) & (abs(y) < 1.5)).any()


@pytest.mark.parametrize(
    ("despeckled", "bins_alike", "most"),
    [(False, 1, 0.02), (False, 4, 0.02), (True, 1, 0.02), (True, 4, 0.05)],
)
def test_noise_added_to_oxford_gives_few_false_alarms(oxford, despeckled, bins_alike, most):
    raw, despeckle = load(min((oxford / "radar").glob("*.png"))), Despeckler("oxford")
    noise = np.random.default_rng(0).normal(0, 14, (400, 3768 // bins_alike))
    noisy = raw.copy()
    noisy[:, 11:] = (raw[:, 11:] + noise.repeat(bins_alike, 1)).round().clip(0, 255)
    detector = Detector("oxford", despeckled=despeckled)
    peaks = detector.peaks(detector.sensor.unpack(despeckle(noisy) if despeckled else noisy))
    truth = detector.peaks(detector.sensor.unpack(despeckle(raw))).scan.counts * 255
    assert len(peaks.bins) > 1000
    empty = cv2.dilate(truth, np.ones((3, 3), np.uint8)) < np.median(truth) + 8
    assert empty[peaks.bins, peaks.spokes].mean() < most
