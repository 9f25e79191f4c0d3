"""The Oxford Radar RobotCar data set. Its axes are x forward, y right and z down."""

import math
from collections.abc import Iterator

from radar_despeckle.formats.navigation import Imu, NavSatFix, Velocity
from radar_despeckle.formats.navtech.datasets._attitude import quaternion
from radar_despeckle.formats.navtech.datasets._tables import columns_of, table_records
from radar_despeckle.formats.navtech.image_folder import Dataset
from radar_despeckle.formats.text import is_number, unix_stamp
from radar_despeckle.navtech.geometry.motion import Twist

_SIGMAS = "longitude_sigma latitude_sigma altitude_sigma"  # metres


class Oxford(Dataset):
    sensor = "oxford"
    SCAN_FOLDERS = ("radar",)
    MARKERS = ("radar.timestamps", "gt/radar_odometry.csv", "gps/gps.csv", "gps/ins.csv")

    def fixes(self) -> Iterator[NavSatFix]:
        columns = "timestamp latitude longitude altitude"
        return table_records(self, self.root / "gps" / "gps.csv", _fix, columns)

    def imu(self) -> Iterator[Imu]:
        columns = "timestamp roll pitch yaw"
        return table_records(self, self.root / "gps" / "ins.csv", _attitude, columns)

    def velocities(self) -> Iterator[Velocity]:
        columns = "source_timestamp destination_timestamp x y yaw"
        return table_records(self, self.root / "gt" / "radar_odometry.csv", _velocity, columns)


def _fix(row: dict[str, str]) -> NavSatFix:
    fix = NavSatFix(unix_stamp(row["timestamp"]), columns_of(row, "latitude longitude altitude"))
    if not all(is_number(row.get(name, "")) for name in _SIGMAS.split()):
        return fix
    east, north, up = (sigma**2 for sigma in columns_of(row, _SIGMAS))
    return fix._replace(covariance=(east, 0, 0, 0, north, 0, 0, 0, up))


def _attitude(row: dict[str, str]) -> Imu:
    """Roll, pitch and yaw from north-east-down, as a quaternion from east-north-up."""
    roll, pitch, yaw = columns_of(row, "roll pitch yaw")
    return Imu(unix_stamp(row["timestamp"]), quaternion(roll, -pitch, math.pi / 2 - yaw))


def _velocity(row: dict[str, str]) -> Velocity:
    """A row is the pose of the later (source) scan in the earlier one's frame."""
    later, earlier = unix_stamp(row["source_timestamp"]), unix_stamp(row["destination_timestamp"])
    if later == earlier:
        raise ValueError("both times are the same")
    x, y, yaw = columns_of(row, "x y yaw")
    cos, sin, seconds = math.cos(yaw / 2), math.sin(yaw / 2), (later - earlier) / 1e9
    twist = Twist((cos * x + sin * y) / seconds, (sin * x - cos * y) / seconds, -yaw / seconds)
    return Velocity((later + earlier) // 2, twist)
