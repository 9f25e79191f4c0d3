import numpy as np
import pytest
from scipy.spatial import KDTree

from radar_despeckle import Detector, PolarToCartesian, RadarError
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.odometry.external import ExternalOdometry
from radar_despeckle.navtech.settings import MountSettings
from radar_despeckle.navtech.simulator.drive import PERIOD, StreetDrive
from radar_despeckle.navtech.simulator.street import Scatterers

CELL = 0.173611


@pytest.fixture(scope="module")
def lamp_posts():
    """A scan of the street's lamp posts at 50 km/h, where they are at its stamp, and the twist."""
    drive = StreetDrive()
    posts = np.isin(drive.street.across, (-5.5, 9.0))
    drive.street = Scatterers(*(field[posts] for field in drive.street))
    truth = np.column_stack(drive.seen_from_vehicle(drive.street, 8 * PERIOD))
    truth = truth[np.hypot(*truth.T) < 45]
    assert len(truth) >= 8
    return drive.scan(8), truth, Twist(drive.speed, 0, drive.yaw_rate)


def misses(points, strengths, truth):
    """Metres from each post to the centre of the strong points near it."""
    errors = []
    for post, near in zip(truth, KDTree(points).query_ball_point(truth, 3), strict=True):
        weights = np.maximum(strengths[near] - strengths[near].max() + 12, 0)
        errors.append(np.linalg.norm(np.average(points[near], 0, weights) - post))
    return np.array(errors)


def test_compensation_puts_detections_where_the_posts_are(lamp_posts):
    scan, truth, twist = lamp_posts
    detect = Detector(despeckled=False, method="k_strongest")
    smeared, still = detect(scan), detect(scan, twist)
    assert misses(smeared[:, :2], smeared[:, 3], truth).max() > 1.4
    assert misses(still[:, :2], still[:, 3], truth).max() < CELL


def test_compensation_draws_the_posts_where_they_are(lamp_posts):
    scan, truth, twist = lamp_posts

    def drawn(cartesian):
        cells = np.argwhere(cartesian > 60)
        return misses((575.5 - cells) * CELL, cartesian[tuple(cells.T)].astype(float), truth)

    assert drawn(PolarToCartesian()(scan)).max() > 1.4
    assert drawn(PolarToCartesian()(scan, twist)).max() < CELL


@pytest.mark.parametrize(("position", "ahead"), [("start", 1.25), ("middle", 0), ("end", -1.25)])
def test_the_stamps_position_sets_the_moment_shown(position, ahead):
    scan = np.full((576, 400), 20, np.uint8)
    scan[100, 199:201] = 200  # straight behind, so seen in the middle of the turn
    points = Detector(stamp_position=position)(scan, (10, 0, 0))
    assert points[:, 0].mean() == pytest.approx(ahead - 100.5 * CELL, abs=0.01)


def test_the_wedge_that_a_turning_radar_never_swept_is_black_unless_narrow():
    scan = np.full((576, 400), 100, np.uint8)
    assert not PolarToCartesian()(scan, (0, 0, 1.0))[100:400, 570:582].any()
    assert PolarToCartesian()(scan, (0, 0, -1.0))[100:400, 570:582].all()
    assert PolarToCartesian()(scan, (10, 0, 0.1))[100:400, 570:582].all()


def test_a_mounted_radar_moves_differently_from_the_vehicle():
    assert Twist(10, 0, 0.5).at_mount(2, 1, 0) == pytest.approx((9.5, 1, 0.5))
    assert Twist(10, 0, 0).at_mount(0, 0, np.pi / 2) == pytest.approx((0, -10, 0))


def test_history_gives_the_nearest_recent_twist_and_forgets_on_a_loop():
    history, mount = ExternalOdometry(capacity=10), MountSettings()
    for second in range(10, 14):
        history.add(second * 10**9, Twist(second))
    assert history.at(11_700_000_000, mount).twist == Twist(12)
    assert not history.at(14 * 10**9, mount).tracking
    history.add(10**9, Twist(1))
    assert history.at(10**9, mount).twist == Twist(1)
    assert not history.at(12 * 10**9, mount).tracking


def test_a_vehicles_odometry_gives_the_radars_pose_and_back():
    mount, twist = MountSettings(mount_x=2.0, mount_y=1.0, mount_yaw=0.5), Twist(10, 0, 0.2)
    history = ExternalOdometry()
    history.add(0, twist, Pose(100, 50, np.pi / 2))
    radar = history.at(0, mount)
    assert radar.pose == pytest.approx((99, 52, np.pi / 2 + 0.5))
    vehicle = radar.of_vehicle(Pose.of_mount(mount))
    assert (*vehicle.pose, *vehicle.twist) == pytest.approx((100, 50, np.pi / 2, *twist))


def test_twists_alone_are_summed_into_poses():
    history = ExternalOdometry()
    for step in range(21):
        history.add(step * 10**8, Twist(np.pi * 5, 0, np.pi / 2))  # half a circle of 10 m
    assert history.at(2 * 10**9, MountSettings()).pose == pytest.approx((0, 20, np.pi))


@pytest.mark.parametrize("twist", [(np.nan, 0, 0), (1e4, 0, 0), (0, 0, 90)])
def test_an_impossible_velocity_is_refused(twist):
    with pytest.raises(RadarError, match="velocity"):
        PolarToCartesian()(np.ones((576, 400), np.uint8), twist)
