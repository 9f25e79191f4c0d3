import pickle
from dataclasses import replace

import numpy as np
import pytest
from odometry_scenes import NOTHING, PERIOD, bus, drive, path, posts, render, stamp, unpack, wall
from odometry_scores import follow, pair_errors, recorded, track_error

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.odometry.odometry import Odometry
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.simulator.drive import StreetDrive

CRUISE = (10.0, 0.0, 0.1)
AHEAD = (10.0, 0.0, 0.0)
WALLS = np.append(wall(-150 + 7j, 200 + 7j), wall(-150 - 6j, 200 - 6j))


def tracked(estimates):
    return "".join("T" if estimate.tracking else "." for estimate in estimates)


def assert_on_track(estimates, truth, metres=0.1, degrees=0.2):
    """Wherever it claims to be tracking, as it must at the end."""
    assert estimates[-1].tracking
    errors = (np.array([e.pose for e in estimates]) - truth)[[e.tracking for e in estimates]]
    assert np.hypot(errors[:, 0], errors[:, 1]).max() < metres
    assert np.degrees(abs(errors[:, 2]).max()) < degrees


def changing(scenes, twist=AHEAD):
    """Estimates and truth for a drive with other arguments to `render` at each scan."""
    truth = path([twist] * len(scenes))
    images = [render(truth[n], twist, seed=n, **scene) for n, scene in enumerate(scenes)]
    return follow(unpack(images)), np.array(truth)


@pytest.fixture(scope="module")
def cruise():
    return drive([CRUISE] * 18, posts())


def test_twist_to_undoes_moved():
    start, twist = Pose(3, -4, 7), Twist(8, -1, 0.9)
    assert start.twist_to(start.moved(twist, 0.7), 0.7) == pytest.approx(twist)


@pytest.mark.parametrize(
    "twists",
    [
        pytest.param([(35, 0, 0)] * 4, id="starting at speed"),
        pytest.param([(0, -15, 0.3)] * 4, id="mounted sideways"),
        pytest.param([(3, 0, 1.2)] * 13, id="turning past 180 degrees"),
        pytest.param([(v, 0, 0.2) for v in (4, 4, 2, 0, -2, -4, -4, -4)], id="reversing"),
        pytest.param(
            [(8, 0, w) for w in (0, 0, 0.4, 0.8, 0.8, 0.2, -0.4, -0.4, -0.4)], id="swerve"
        ),
    ],
)
def test_manoeuvres(twists):
    images, truth = drive(twists, posts())
    estimates = follow(unpack(images))
    assert tracked(estimates) == "." + "T" * (len(twists) - 1)
    assert_on_track(estimates, truth, degrees=0.5)
    assert (abs(np.subtract(estimates[-1].twist, twists[-1])) < (0.4, 0.4, 0.08)).all()


def test_standing_does_not_drift():
    images, _ = drive([(0, 0, 0)] * 6, posts())
    assert_on_track(follow(unpack(images * 30)), np.zeros(3), metres=0.03, degrees=0.05)


def test_the_simulators_street_with_its_traffic():
    street = StreetDrive()
    truth = np.array([street.pose(n * PERIOD) for n in range(10)]) - street.pose(0)
    estimates = follow(unpack([street.scan(n) for n in range(10)]))
    assert_on_track(estimates, truth)
    assert estimates[-1].twist.forward == pytest.approx(street.speed, abs=0.15)
    assert estimates[-1].twist.yaw_rate == pytest.approx(street.yaw_rate, abs=0.01)


def test_an_anticlockwise_radar(cruise):
    images, truth = cruise
    assert_on_track(follow(unpack(images[:6], clockwise=False)), truth[:6] * (1, -1, -1))


@pytest.mark.parametrize(("position", "turns"), [("start", -0.5), ("end", 0.5)])
def test_the_pose_is_at_the_stamp(position, turns):
    """Seen when the radar slows: at a constant twist, every moment of the turn looks alike."""
    twists = [(v, 0, 0) for v in (10, 10, 10, 9, 8, 7, 6, 6, 6, 6)]
    images, truth = drive(twists, posts())
    end = follow(unpack(images, stamp_position=position))[-1]
    assert end.pose.x == pytest.approx(truth[-1, 0] + (6 - 10) * turns * PERIOD, abs=0.1)


def test_uneven_encoder_steps(cruise):
    images, truth = cruise
    scans = []
    for n, scan in enumerate(unpack(images[:6])):
        kept = np.ones(400, bool)
        kept[40 + 30 * n : 140 + 30 * n : 4] = False
        spokes = {"bearings": scan.bearings[kept], "valid": scan.valid[kept]}
        scans.append(replace(scan, counts=scan.counts[:, kept], evenly_spaced=False, **spokes))
    assert_on_track(follow(scans), truth[:6])


@pytest.mark.parametrize("form", ["fine", "float with holes", "dropped spokes"])
def test_other_forms_of_scan(cruise, form):
    images, settings = np.array(cruise[0][:5]), {}
    if form == "fine":
        images = images.repeat(4, 1).repeat(2, 2).transpose(0, 2, 1)
        settings = {"sensor": "navtech", "range_resolution": 0.173611 / 4, "azimuths": 800}
        settings["stamp_position"] = "middle"
    elif form == "float with holes":
        images = np.float32(images / 255)
        images[:, 100:200, 50:150] = np.nan
    else:
        images[:, :, 50:150] = 0
    assert_on_track(follow(unpack(images, **settings)), cruise[1][:5])


def test_lost_scans_are_counted(cruise):
    images, truth = cruise
    kept = [0, 2, 4, 5, 6, 15, 16, 17]
    estimates = follow(unpack([images[n] for n in kept], kept))
    assert tracked(estimates) == ".TTTTTTT"
    assert_on_track(estimates, truth[kept])
    assert [e.twist.forward for e in estimates[1:]] == pytest.approx([10] * 7, abs=0.3)


def test_late_stamps_are_not_lost_scans(cruise):
    images, truth = cruise
    estimates = follow(unpack(images[:10], [0, 1, 2, 8.6, 8.7, 8.7, 9, 9.5, 10, 10.9]))
    assert tracked(estimates) == ".TTTTTTTTT"
    assert_on_track(estimates, truth[:10])
    assert [e.twist.forward for e in estimates[1:]] == pytest.approx([10] * 9, abs=0.3)


@pytest.mark.parametrize("jump", [-100, -1.5, 100])
def test_a_jump_in_time_starts_afresh_from_the_last_pose(cruise, jump):
    images, truth = cruise
    estimates = follow(unpack(images[:7], [0, 1, 2, 3, 4 + jump, 5 + jump, 6 + jump]))
    assert tracked(estimates) == ".TTT.TT"
    assert estimates[4].pose == estimates[3].pose
    assert "stamps" in estimates[4].problem
    assert_on_track(estimates[5:], truth[4:6])


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda n: np.zeros((576, 400)), "blank"),
        (lambda n: np.full((576, 400), 255), "saturated"),
        (lambda n: np.random.default_rng(n).integers(0, 256, (576, 400)), "too few echoes"),
        (lambda n: render(Pose(), AHEAD, NOTHING, seed=n), "too few echoes"),
        (lambda n: render(Pose(), AHEAD, posts(seed=n), seed=n), "does not match"),
    ],
    ids=["blank", "saturated", "noise", "own echoes", "elsewhere"],
)
def test_it_says_when_it_is_lost_and_recovers(cruise, make, problem):
    images, truth = list(cruise[0][:9]), cruise[1][:9]
    images[4:7] = [np.uint8(make(n)) for n in range(4, 7)]
    estimates = follow(unpack(images, range(9)))
    assert tracked(estimates) == ".TTT...TT"
    for lost in estimates[4:7]:
        assert problem in lost.problem
        assert (lost.pose, lost.twist) == (estimates[3].pose, Twist())
        assert (lost.pose_covariance.diagonal() > 1).all()
    assert estimates[-1].problem == ""
    assert_on_track(estimates, truth)


def test_a_receivers_rings_are_not_a_scene():
    rng = np.random.default_rng(0)
    rings = 60 * (np.arange(576) % 70 < 2)[:, None]
    images = [np.uint8(rng.integers(10, 40, (576, 400)) + rings) for _ in range(3)]
    assert tracked(follow(unpack(images))) == "..."


def test_after_a_long_loss_it_goes_on_from_the_last_pose(cruise):
    images, truth = cruise
    estimates = follow(unpack(images[:3] + [0 * images[0]] * 20 + images[10:13]))
    assert tracked(estimates) == ".TT" + "." * 21 + "TT"
    assert_on_track(estimates[-2:], truth[3:5])


def test_a_wholly_new_view_is_bridged_by_dead_reckoning():
    estimates, truth = changing([{"glints": posts(seed=n // 4)} for n in range(7)])
    assert tracked(estimates) == ".TTT.TT"
    assert_on_track(estimates, truth)


@pytest.mark.parametrize("speed", [7, 10])
def test_a_row_of_posts_does_not_alias(speed):
    """At 10 m/s the row looks the same in every scan."""
    rows = np.add.outer(np.arange(-150, 200, 2.5), [6j, -5j])
    images, truth = drive([(speed, 0, 0)] * 6, np.append(rows, posts(100)))
    estimates = follow(unpack(images))
    assert tracked(estimates) == ".TTTTT"
    assert_on_track(estimates, truth)


@pytest.mark.parametrize("buses", [bus(3.5), np.append(bus(3.5), -bus(3.5))], ids=["one", "two"])
def test_a_bus_that_fills_the_view_is_not_the_world(buses):
    clear, beside = {"glints": posts()}, {"glints": posts(), "carried": buses}
    hidden = {"glints": NOTHING, "carried": buses}
    estimates, truth = changing([clear] * 2 + [beside] * 2 + [hidden] * 5 + [beside] * 2)
    assert tracked(estimates) == ".TTT.....TT"
    assert_on_track(estimates, truth)


def test_a_corridor_widens_the_covariance_along_it():
    town, corridor = {"glints": posts(), "rough": WALLS}, {"glints": NOTHING, "rough": WALLS}
    estimates, truth = changing([town] * 4 + [corridor] * 6 + [town] * 2)
    assert tracked(estimates) == "." + "T" * 11
    assert_on_track(estimates, truth, metres=0.5, degrees=0.5)
    before, inside, after = (np.sqrt(estimates[n].pose_covariance.diagonal()) for n in (3, 9, 11))
    assert inside[0] > 5 * max(before[0], inside[1], after[0])


def test_a_start_in_a_corridor_invents_no_speed():
    last = changing([{"glints": NOTHING, "rough": WALLS}] * 4)[0][-1]
    assert abs(last.twist.forward) < 0.5
    assert last.twist_covariance[0, 0] > 10**2


def test_the_covariance_is_near_the_errors():
    rng = np.random.default_rng(0)
    twists = CRUISE + np.cumsum(rng.normal(0, (0.3, 0.3, 0.05), (16, 3)), 0)
    images, truth = drive(twists, posts(150))
    estimates = follow(unpack(images))[1:]
    steps = np.diff(np.array([e.pose for e in estimates]) - truth[1:], axis=0)
    for errors, covariances in (
        (steps, [e.pose_covariance for e in estimates]),
        ([e.twist for e in estimates] - twists[1:], [e.twist_covariance for e in estimates]),
    ):
        ratios = np.sqrt(np.mean(np.square(errors), 0) / np.mean(covariances, 0).diagonal())
        assert ((ratios > 0.25) & (ratios < 2)).all()


def test_its_memory_is_bounded_and_a_copy_carries_on_alike(cruise):
    scans, odometry, sizes = unpack(cruise[0]), Odometry(), []
    for scan in scans[:-1]:
        odometry.update(scan)
        sizes.append(len(pickle.dumps(odometry)))
    assert sizes[-1] < 1.01 * sizes[7]
    assert pickle.loads(pickle.dumps(odometry)).update(scans[-1]).pose == follow(scans)[-1].pose


@pytest.mark.parametrize("bins", [1, 4, 40])
def test_a_scan_too_short_to_see_anything(cruise, bins):
    images = [image[:bins] for image in cruise[0][:2]]
    assert tracked(follow(unpack(images, range_resolution=0.17))) == ".."


def test_scans_that_cannot_be_placed_are_refused(cruise):
    image = cruise[0][0]
    with pytest.raises(RadarError, match="partial sweep"):
        follow(unpack([image[:, :330]]))
    with pytest.raises(RadarError, match="polar"):
        Odometry().update(Sensor(SensorSettings(sensor="image")).unpack(image, stamp(0)))


def test_mulran_stands_still(real_data):
    estimates = follow(recorded(real_data / "navtech/mulran/polar_oxford_form", "mulran"))
    assert tracked(estimates) == ".TT"
    assert_on_track(estimates, np.zeros(3), metres=0.03, degrees=0.05)


def test_tiny_foggy_drives_smoothly(radiate):
    estimates = follow(recorded(radiate, "radiate"))
    assert tracked(estimates) == "." + "T" * 17
    speeds = np.array([e.twist.forward for e in estimates[1:]])
    assert speeds.min() > 8
    assert abs(np.diff(speeds)).max() < 2 * PERIOD


@pytest.fixture(scope="module")
def oxford_errors(oxford):
    return np.mean(pair_errors(oxford), 1)


def test_oxford_agrees_with_its_odometry(oxford_errors):
    assert np.less(oxford_errors, (0.09, 0.07)).all()


@pytest.mark.xfail(strict=True, reason="8.3 cm and 0.054 degrees")
def test_oxford_meets_its_target(oxford_errors):
    assert np.less_equal(oxford_errors, (0.05, 0.05)).all()


@pytest.fixture(scope="module")
def city(real_data):
    folder = real_data / "navtech/radiate/city_drive"
    scans = recorded(folder, "radiate")
    estimates = follow(scans)
    return scans, estimates, track_error([e.pose for e in estimates], folder)


def test_city_drive_is_tracked_throughout(city):
    _, estimates, error = city
    assert tracked(estimates) == "." + "T" * 556
    assert max(np.hypot(*e.pose[:2]) for e in estimates[:58]) < 0.15  # it stands
    assert error < 0.86


@pytest.mark.xfail(strict=True, reason="0.81 m")
def test_city_drive_meets_its_target(city):
    assert city[2] <= 0.8


@pytest.mark.parametrize("kept", [range(170, 260, 3), range(250, 290), range(480, 500, 2)])
def test_city_drive_from_other_starts_with_scans_lost(city, kept):
    scans, whole, _ = city
    estimates = follow([scans[n] for n in kept])
    assert tracked(estimates) == "." + "T" * (len(kept) - 1)
    driven = np.hypot(*np.subtract(whole[kept[-1]].pose, whole[kept[0]].pose)[:2])
    assert np.hypot(*estimates[-1].pose[:2]) == pytest.approx(driven, rel=0.01)
