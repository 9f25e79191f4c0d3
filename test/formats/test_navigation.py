"""Each data set's GNSS, IMU and velocity, as REP 103 and REP 145 want them."""

import numpy as np
import pytest
from layouts import TIMES, write_dataset, write_radiate, write_text
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from radar_despeckle.formats.bags.codec import Codec
from radar_despeckle.formats.navtech.sources import open_recording

UP = np.array([0, 0, 9.80665])
ATTITUDE = Rotation.from_euler("ZYX", [2.0, -0.2, 0.1])  # nose up, leaning right
TURNING, ACCELERATING = np.array([0.1, 0.2, 0.3]), np.array([1.0, 2.0, 3.0])


def csv(*values):
    return ",".join(map(str, values))


def assert_is_the_vehicles(imu):
    assert (Rotation.from_quat(imu.orientation) * ATTITUDE.inv()).magnitude() < 1e-9
    assert imu.angular_velocity == pytest.approx(TURNING)
    assert imu.acceleration == pytest.approx(ACCELERATING + ATTITUDE.inv().apply(UP))


def radiate_with(root, twist=(), yaw=2.0):
    stored = Rotation.from_euler("ZYX", [yaw, 0.2, 0.1]).as_quat()
    imu = [csv(*stored), csv(*TURNING * [1, -1, -1]), csv(*ACCELERATING * [1, -1, -1])]
    lines = ["55.5,-3.25,209", *["0,0,0"] * 3, *imu, *["1,2,3", "2,4,5", "3,5,6"] * 3, *twist]
    write_text(write_radiate(root, 1) / "GPS_IMU_Twist" / "000001.txt", lines)
    write_text(root / "GPS_IMU_Twist.txt", ["Frame: 000001 Time: 1574859771.100000000"])
    return open_recording(root)


def test_radiates_imu(tmp_path):
    recording = radiate_with(tmp_path)
    (imu,) = recording.imu()
    assert_is_the_vehicles(imu)
    assert imu.covariances == [1, -2, -3, -2, 4, 5, -3, 5, 6] * 3
    assert not list(recording.velocities())


@pytest.mark.parametrize(
    ("north_east", "yaw", "forward"),
    [("8,6", 0.93, 10), ("8,6", 0.0, 10), ("8,6", 3.0, 10), ("-1.6,-1.2", 0.93, -2)],
)
def test_radiates_twist_is_along_the_car_even_if_its_heading_is_out(
    tmp_path, north_east, yaw, forward
):
    recording = radiate_with(tmp_path, [f"{north_east},0", "0.1,-0.2,-0.3"], yaw)
    assert next(recording.velocities()).twist == pytest.approx((forward, 0, 0.3))


def test_radiates_records_come_once_and_in_the_order_that_they_happened(tmp_path):
    folder = write_radiate(tmp_path, 1) / "GPS_IMU_Twist"
    lines = (folder / "000001.txt").read_text().splitlines()
    tenths = [2, 2, 4, 4, 1, 1, 3, 3, 5, 5]  # the clock is set back after the fourth
    for frame in range(len(tenths)):
        write_text(folder / f"{frame:06}.txt", [f"55.5,-3.25,{frame // 2}", *lines[1:]])
    index = (f"Frame: {n} Time: 1574859771.{t}00000000" for n, t in enumerate(tenths))
    write_text(tmp_path / "GPS_IMU_Twist.txt", index)
    recording = open_recording(tmp_path)
    assert [fix.position[2] for fix in recording.fixes()] == [0, 1, 4]
    assert [imu.stamp % 10**9 // 10**8 for imu in recording.imu()] == [2, 4, 5]


def test_boreas_imu_is_turned_forward_and_given_gravity(tmp_path):
    root = write_dataset(tmp_path, "boreas", scans=1)
    (level,) = open_recording(root).imu()
    assert (level.orientation, level.angular_velocity) == (None, (2, -1, 3))
    assert level.acceleration == pytest.approx([5, -4, 6 + UP[2]])

    to_applanix = Rotation.from_euler("z", 90, degrees=True)  # x right, y forward
    heading, pitch, roll = (to_applanix * ATTITUDE.inv()).as_euler("ZYX")
    rates = *to_applanix.apply(TURNING)[::-1], *to_applanix.apply(ACCELERATING)[::-1]
    header = "GPSTime,roll,pitch,heading,angvel_z,angvel_y,angvel_x,accelz,accely,accelx"
    rows = [header, csv(TIMES["boreas"], roll, pitch, heading, *rates)]
    write_text(root / "applanix" / "gps_post_process.csv", rows)
    assert_is_the_vehicles(*open_recording(root).imu())


def test_mulrans_imu_is_passed_on(tmp_path):
    (imu,) = open_recording(write_dataset(tmp_path, "mulran", scans=1)).imu()
    assert imu[1:4] == ([0, 0, 0, 1], [1, 2, 3], [4, 5, 6])
    write_text(tmp_path / "sensor_data" / "xsens_imu.csv", [f"{imu.stamp},0,0,0,1,0,0,0"] * 2)
    assert [imu[1:4] for imu in open_recording(tmp_path).imu()] == [([0, 0, 0, 1], None, None)]


def test_oxfords_attitude_and_sigmas(tmp_path):
    root, time = write_dataset(tmp_path, "oxford", scans=1), f"000{TIMES['oxford']}000000"
    flip = Rotation.from_euler("x", np.pi)
    ned = Rotation.from_matrix([[0, 1, 0], [1, 0, 0], [0, 0, -1]]) * ATTITUDE * flip
    rows = ["timestamp,yaw,pitch,roll", csv(time, *ned.as_euler("ZYX"))]
    write_text(root / "gps" / "ins.csv", rows)
    header = "timestamp,latitude,longitude,altitude,latitude_sigma,longitude_sigma,altitude_sigma"
    write_text(
        root / "gps" / "gps.csv",
        [
            header.replace("_", " "),
            f"{time},51.5,-1.25,110,2,3,5",
            f"{time[:-1]}1,51.5,-1.25,110,nan,,",
        ],
    )
    recording, codec = open_recording(root), Codec()
    (imu,), (fix, without_sigmas) = recording.imu(), recording.fixes()
    assert without_sigmas.covariance is None
    assert (Rotation.from_quat(imu.orientation) * ATTITUDE.inv()).magnitude() < 1e-9
    message = codec.decode(codec.fix(fix))
    assert message.position_covariance.tolist() == [9, 0, 0, 0, 4, 0, 0, 0, 25]
    assert message.position_covariance_type == message.COVARIANCE_TYPE_DIAGONAL_KNOWN


@pytest.mark.parametrize("sensor", ["oxford", "boreas", "mulran"])
def test_fixes_are_in_degrees(tmp_path, sensor):
    (fix,) = open_recording(write_dataset(tmp_path, sensor, scans=1)).fixes()
    assert fix.position[:2] == pytest.approx((51.5, -1.25))
    assert fix.stamp // 10**9 == TIMES[sensor]


@pytest.mark.parametrize(
    ("sensor", "name"),
    [
        ("radiate", "GPS_IMU_Twist.txt"),
        ("oxford", "gps/ins.csv"),
        ("boreas", "applanix/imu.csv"),
        ("mulran", "sensor_data/xsens_imu.csv"),
    ],
)
def test_a_file_from_another_day_is_named_and_left_out(cli, tmp_path, sensor, name):
    path = write_dataset(tmp_path / "in", sensor, scans=1) / name
    day = TIMES.get(sensor, 1574859771) // 10**5
    path.write_text(path.read_text().replace(str(day), str(day + 64)))
    printed = cli("to-bag", tmp_path / "in", tmp_path / "bag", exit_code=1)
    assert f"{path} has times on" in printed
    times = [message.time for message in open_recording(tmp_path / "bag").messages(Codec())]
    assert np.ptp(times) < 10**9


def test_navigation_beside_scans_without_times_is_named(tmp_path):
    (write_radiate(tmp_path, 1) / "Navtech_Polar.txt").unlink()
    recording = open_recording(tmp_path)
    assert not list(recording.imu())
    assert "scans that have no times" in recording.failures.pop()


def smooth_track(recording, seconds):
    """The IMU's attitude, gyro and acceleration, and metres east, north and up, at 20 Hz."""
    imu, fixes = list(recording.imu()), list(recording.fixes())
    times = np.array([each.stamp - imu[0].stamp for each in imu]) / 1e9
    assert (np.diff(times) > 0.03).all()
    latitude, longitude, altitude = np.array([fix.position for fix in fixes]).T
    east = np.radians(longitude) * 6.3928e6 * np.cos(np.radians(latitude[0]))
    angles = np.unwrap(Rotation.from_quat([i.orientation for i in imu]).as_euler("ZYX"), axis=0)
    rates = np.array([[*each.angular_velocity, *each.acceleration] for each in imu])
    columns = *angles.T, *rates.T, east, np.radians(latitude) * 6.3794e6, altitude
    even = np.array([np.interp(np.arange(*seconds, 0.05), times, c) for c in columns]).T
    return Rotation.from_euler("ZYX", even[:, :3]), even[:, 3:6], even[:, 6:9], even[:, 9:]


def agreement(first, second, seconds):
    """Each axis's correlation, after smoothing."""
    pair = gaussian_filter1d([first, second], 20 * seconds, axis=1)[:, 60:-60]
    return np.corrcoef(*pair, rowvar=False)[:3, 3:].diagonal()


def test_a_real_drives_imu_agrees_with_itself_and_with_its_track(real_data):
    recording = open_recording(real_data / "navtech" / "radiate" / "city_drive")
    attitude, gyro, acceleration, position = smooth_track(recording, (0, 130))
    rates = (attitude[:-1].inv() * attitude[1:]).as_rotvec() / 0.05
    assert (agreement(rates, (gyro[1:] + gyro[:-1]) / 2, 0.3) > 0.9).all()
    assert attitude.apply(acceleration).mean(axis=0) == pytest.approx(UP, abs=0.1)
    track = attitude[1:-1].inv().apply(np.diff(position, 2, axis=0) / 0.05**2)
    own = (acceleration - attitude.inv().apply(UP))[1:-1]
    assert (agreement(track, own, 1.0)[:2] > 0.9).all()


def test_a_real_drives_twist_agrees_with_its_track(radiate):
    recording = open_recording(radiate)
    *_, position = smooth_track(recording, (1.2, 5.7))
    speed = np.hypot(*(position[-1] - position[0])[:2]) / 4.45
    twists = np.array([velocity.twist for velocity in recording.velocities()])
    assert twists[20:].mean(axis=0) == pytest.approx([speed, 0, -0.025], rel=0.1)
