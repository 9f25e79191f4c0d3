"""A vehicle's navigation records. Stamps are integer nanoseconds since 1970."""

from collections.abc import Sequence
from typing import NamedTuple

from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import Pose

GRAVITY = 9.80665


class NavSatFix(NamedTuple):
    stamp: int
    position: Sequence[float]  # latitude and longitude in degrees, altitude in metres
    covariance: Sequence[float] | None = None  # 3 x 3, east, north and up


class Imu(NamedTuple):
    """REP 103 and 145: x forward, y left, z up, oriented in east-north-up, +g on z at rest."""

    stamp: int
    orientation: Sequence[float] | None = None  # x, y, z, w
    angular_velocity: Sequence[float] | None = None
    acceleration: Sequence[float] | None = None
    covariances: Sequence[float] = (0.0,) * 27  # 3 x 3 for each of the three; zeros if unknown


class Velocity(NamedTuple):
    stamp: int
    twist: Twist | None  # None if its source says that it is lost
    pose: Pose | None = None
