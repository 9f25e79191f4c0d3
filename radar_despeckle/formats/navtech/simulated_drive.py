"""The simulated drive, as a recording."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from radar_despeckle.formats.navigation import GRAVITY, Imu, NavSatFix, Velocity
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.simulator.drive import PERIOD, StreetDrive

NAME = "simulator"
_START = 1_700_000_000 * 10**9
_LATITUDE, _LONGITUDE, _METRES_A_DEGREE = 52.0, 5.0, 111_320.0
_NAVIGATION_PERIOD = 0.05


class SimulatedDrive(Recording):
    sensor = "radiate"

    def __init__(self, scans: int = 240) -> None:
        super().__init__(Path(NAME))
        self._scans, self._drive = scans, StreetDrive()

    def __len__(self) -> int:
        return self._scans

    def files(self) -> list[Path]:
        return []

    def frames(self) -> Iterator[Frame]:
        for index in range(self._scans):
            stamp = _START + round(index * PERIOD * 1e9)
            yield Frame(f"{index + 1:06}.png", stamp, partial(self._drive.scan, index))

    def fixes(self) -> Iterator[NavSatFix]:
        for stamp, (east, north, _) in self._poses():
            longitude = _LONGITUDE + east / (_METRES_A_DEGREE * math.cos(math.radians(_LATITUDE)))
            yield NavSatFix(stamp, (_LATITUDE + north / _METRES_A_DEGREE, longitude, 0.0))

    def imu(self) -> Iterator[Imu]:
        turning = self._drive.yaw_rate
        acceleration = 0.0, self._drive.speed * turning, GRAVITY
        for stamp, (_, _, yaw) in self._poses():
            orientation = 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)
            yield Imu(stamp, orientation, (0.0, 0.0, turning), acceleration)

    def velocities(self) -> Iterator[Velocity]:
        twist = Twist(self._drive.speed, 0.0, self._drive.yaw_rate)
        return (Velocity(stamp, twist) for stamp, _ in self._poses())

    def _poses(self) -> Iterator[tuple[int, tuple[float, float, float]]]:
        for step in range(round((self._scans - 1) * PERIOD / _NAVIGATION_PERIOD) + 1):
            seconds = step * _NAVIGATION_PERIOD
            yield _START + round(seconds * 1e9), self._drive.pose(seconds)
