"""RADIATE, from Heriot-Watt University."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.navigation import Imu, NavSatFix, Velocity
from radar_despeckle.formats.navtech.datasets._attitude import (
    euler_angles,
    quaternion,
    with_gravity,
)
from radar_despeckle.formats.navtech.datasets._tables import during_drive, filled
from radar_despeckle.formats.navtech.image_folder import Dataset
from radar_despeckle.formats.table import read_rows, starts_with_numbers
from radar_despeckle.formats.text import LAST_STAMP, numbered_lines, parse_number
from radar_despeckle.navtech.geometry.motion import Twist

_TIME_LINE = re.compile(r"Frame:\s*(\d{1,9})\s+Time:\s*(\d{1,10})\.(\d{1,9})", re.ASCII | re.I)
_CLOCK_STEP = 10**9  # now and then the navigation clock is set back, by less than this
_FASTEST_REVERSE = 5.0  # m/s
_ROW_LENGTHS = [3] * 4 + [4] + [3] * 13
_FLIP_Y_AND_Z = np.outer((1, -1, -1), (1, -1, -1)).ravel()  # of a 3 x 3 covariance


class _Record(NamedTuple):
    stamp: int
    values: list[float]


def read_times(path: Path) -> dict[int, int]:
    """Each frame number's stamp. The nanoseconds lack leading zeros: `.44660272` is 0.0447 s.

    A title is left out, and so is a last line that is cut short.
    """
    times: dict[int, int] = {}
    stamp, refusal = 0, None
    for number, line, ended in numbered_lines(path):
        match = _TIME_LINE.fullmatch(line.strip())
        if not match or int(match[2]) * 10**9 > LAST_STAMP:
            refusal = refusal or RadarError(
                f"{path}, line {number}: expected 'Frame: N Time: SECONDS.NANOSECONDS'"
            )
            if ended and (times or "frame:" in line.lower()):
                raise refusal
            continue
        frame, seconds, nanoseconds = map(int, match.groups())
        previous, stamp, refusal = stamp, seconds * 10**9 + nanoseconds, None
        # Lost digits put the time just after the whole second.
        if not ended and len(match[3]) < 9 and (stamp < previous or 0 < nanoseconds < 10**6):
            break
        if times.setdefault(frame, stamp) != stamp:
            raise RadarError(f"{path}, line {number}: frame {frame} already has another time")
    if refusal and not times:
        raise refusal
    return times


class Radiate(Dataset):
    sensor = "radiate"
    SCAN_FOLDERS = MARKERS = ("Navtech_Polar",)

    def stamps(self) -> list[int | None]:
        path = self.root / "Navtech_Polar.txt"
        if not path.exists():  # the radar's folder was copied alone
            return super().stamps()
        times = read_times(path)
        return [times.get(int(scan.stem)) if self.is_scan(scan) else None for scan in self.scans]

    def cartesian_folders(self) -> dict[Path, dict[str, Any]]:
        return {Path("Navtech_Cartesian"): {}}

    def implied_files(self) -> dict[Path, Path]:
        times = self.root / "Navtech_Polar.txt"
        return {Path("Navtech_Cartesian.txt"): times} if times.exists() else {}

    def fixes(self) -> Iterator[NavSatFix]:
        return (NavSatFix(stamp, values[:3], values[3:12]) for stamp, values in self._navigation())

    def imu(self) -> Iterator[Imu]:
        return (_imu(*record) for record in self._navigation())

    def has_odometry(self) -> bool:
        return False  # its navigation's clock can be seconds off the radar's

    def velocities(self) -> Iterator[Velocity]:
        return (Velocity(t, _twist(values)) for t, values in self._navigation() if values[49:])

    def _navigation(self) -> Iterator[_Record]:
        index = self.root / "GPS_IMU_Twist.txt"
        return during_drive(self, index, self._records(index))

    def _records(self, index: Path) -> Iterator[_Record]:
        """Each is stored twice. Those that repeat a stretch of time are left out."""
        times, latest = {}, -_CLOCK_STEP
        if index.exists():
            with self.skipping_failure():
                times = read_times(index)
        for frame, stamp in sorted(times.items()):
            path = self.root / "GPS_IMU_Twist" / f"{frame:06}.txt"
            if not 0 <= latest - stamp < _CLOCK_STEP and path.exists():
                with self.skipping_failure():
                    yield _Record(stamp, _navigation_values(path))
                    latest = stamp


def _navigation_values(path: Path) -> list[float]:
    rows = list(islice(read_rows(path, starts_with_numbers, "row of numbers"), len(_ROW_LENGTHS)))
    cells = [filled(row.cells) for row in rows]
    try:
        if [len(row) for row in cells] not in (_ROW_LENGTHS, _ROW_LENGTHS[:16]):
            raise ValueError("expected 16 or 18 lines of 3 numbers, with 4 on the fifth")
        return [parse_number(cell) for row in cells for cell in row]
    except ValueError as error:
        raise RadarError(f"{path}: {error}") from None


def _imu(stamp: int, values: list[float]) -> Imu:
    """The gyro and accelerometer have y right and z down, and gravity is taken out.

    The orientation's roll and yaw are as ROS has them, but its pitch is positive uphill.
    """
    roll, uphill, yaw = euler_angles(values[12:16])
    wx, wy, wz, ax, ay, az = values[16:22]
    acceleration = with_gravity((ax, -ay, -az), roll, -uphill)
    covariances = np.reshape(values[22:49], (3, 9)) * _FLIP_Y_AND_Z
    orientation = quaternion(roll, -uphill, yaw)
    return Imu(stamp, orientation, (wx, -wy, -wz), acceleration, covariances.ravel().tolist())


def _twist(values: list[float]) -> Twist:
    """Line 17 is the velocity north, east and down. Line 18 only repeats the gyro.

    The heading can be tens of degrees out, so it only tells forward from reverse.
    """
    north, east = values[49:51]
    speed, yaw = math.hypot(north, east), euler_angles(values[12:16])[2]
    reversing = speed < _FASTEST_REVERSE and east * math.cos(yaw) + north * math.sin(yaw) < 0
    return Twist(-speed if reversing else speed, 0.0, -values[18])
