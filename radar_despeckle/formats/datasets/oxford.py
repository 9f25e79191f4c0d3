"""The Oxford Radar RobotCar data set. Its axes are x forward, y right and z down."""

import math
from collections.abc import Iterator

from radar_despeckle.formats.datasets._tables import columns_of, table_rows
from radar_despeckle.formats.image_folder import Dataset
from radar_despeckle.formats.records import Fix, Imu, Velocity
from radar_despeckle.formats.text import unix_stamp
from radar_despeckle.navtech.motion import Twist


class Oxford(Dataset):
    sensor = "oxford"
    SCAN_FOLDERS = ("radar",)
    MARKERS = ("radar.timestamps",)

    def fixes(self) -> Iterator[Fix]:
        return table_rows(self, self.root / "gps" / "gps.csv", _fix)

    def imu(self) -> Iterator[Imu]:
        return table_rows(self, self.root / "gps" / "ins.csv", _attitude)

    def velocities(self) -> Iterator[Velocity]:
        return table_rows(self, self.root / "gt" / "radar_odometry.csv", _velocity)


def _fix(row: dict[str, str]) -> Fix:
    return Fix(unix_stamp(row["timestamp"]), columns_of(row, "latitude longitude altitude"))


def _attitude(row: dict[str, str]) -> Imu:
    """Roll, pitch and yaw from north-east-down, as a quaternion from east-north-up."""
    roll, pitch, yaw = columns_of(row, "roll pitch yaw")
    (cr, sr), (cp, sp), (cy, sy) = (
        (math.cos(angle / 2), math.sin(angle / 2)) for angle in (roll, -pitch, math.pi / 2 - yaw)
    )
    quaternion = (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )
    return Imu(unix_stamp(row["timestamp"]), quaternion)


def _velocity(row: dict[str, str]) -> Velocity:
    """A row is the pose of the later (source) scan in the earlier one's frame."""
    later, earlier = unix_stamp(row["source_timestamp"]), unix_stamp(row["destination_timestamp"])
    if later == earlier:
        raise ValueError("both times are the same")
    x, y, yaw = columns_of(row, "x y yaw")
    cos, sin, seconds = math.cos(yaw / 2), math.sin(yaw / 2), (later - earlier) / 1e9
    twist = Twist((cos * x + sin * y) / seconds, (sin * x - cos * y) / seconds, -yaw / seconds)
    return Velocity((later + earlier) // 2, twist)
