"""Boreas, from the University of Toronto. Its Applanix has x right, y forward and z up."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from radar_despeckle.formats.navigation import Imu, NavSatFix
from radar_despeckle.formats.navtech.datasets._attitude import (
    euler_angles,
    quaternion,
    with_gravity,
)
from radar_despeckle.formats.navtech.datasets._tables import columns_of, has_columns, table_records
from radar_despeckle.formats.navtech.image_folder import Dataset
from radar_despeckle.formats.text import unix_stamp

_RATES = "angvel_x angvel_y angvel_z accelx accely accelz"
_ATTITUDE = "roll pitch heading"


class Boreas(Dataset):
    sensor = "boreas"
    SCAN_FOLDERS = ("radar",)
    MARKERS = ("applanix", "calib/T_radar_lidar.txt")

    def cartesian_folders(self) -> dict[Path, dict[str, Any]]:
        geometry = {"cartesian_size": 640, "cartesian_resolution": 0.2384, "min_range": 2.5}
        return {Path("radar/cart"): geometry} if (self.folder / "cart").is_dir() else {}

    def fixes(self) -> Iterator[NavSatFix]:
        return table_records(self, self._solution(), _fix, "gpstime latitude longitude")

    def imu(self) -> Iterator[Imu]:
        """`imu.csv` is an extract of the solution, without the attitude that gravity needs."""
        columns = f"gpstime {_RATES} {_ATTITUDE}"
        if has_columns(self._solution(), columns):
            return table_records(self, self._solution(), _oriented_imu, columns)
        extract = self.root / "applanix" / "imu.csv"
        return table_records(self, extract, _imu, f"gpstime {_RATES}")

    def _solution(self) -> Path:
        return self.root / "applanix" / "gps_post_process.csv"


def _fix(row: dict[str, str]) -> NavSatFix:
    """The angles are in radians. The altitude is above a local plane, so it is left unknown."""
    position = *map(math.degrees, columns_of(row, "latitude longitude")), math.nan
    return NavSatFix(unix_stamp(row["gpstime"]), position)


def _imu(row: dict[str, str], roll: float = 0.0, pitch: float = 0.0) -> Imu:
    wx, wy, wz, ax, ay, az = columns_of(row, _RATES)
    acceleration = with_gravity((ay, -ax, az), roll, pitch)
    return Imu(unix_stamp(row["gpstime"]), None, (wy, -wx, wz), acceleration)


def _oriented_imu(row: dict[str, str]) -> Imu:
    """Boreas's three angles are those of east-north-up as the Applanix sees it: the inverse."""
    x, y, z, w = quaternion(*columns_of(row, _ATTITUDE))
    # Inverted, and then turned a quarter to the left about z, so that x is forward.
    half = math.sqrt(0.5)
    orientation = (-x - y) * half, (x - y) * half, (w - z) * half, (w + z) * half
    roll, pitch, _ = euler_angles(orientation)
    return _imu(row, roll, pitch)._replace(orientation=orientation)
