"""Boreas, from the University of Toronto."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from radar_despeckle.formats.datasets._tables import columns_of, table_rows
from radar_despeckle.formats.image_folder import Dataset
from radar_despeckle.formats.records import Fix, Imu
from radar_despeckle.formats.text import unix_stamp


class Boreas(Dataset):
    sensor = "boreas"
    SCAN_FOLDERS = ("radar",)
    MARKERS = ("applanix", "calib/T_radar_lidar.txt")

    def cartesian_folders(self) -> dict[Path, dict[str, Any]]:
        geometry = {"cartesian_size": 640, "cartesian_resolution": 0.2384, "min_range": 2.5}
        return {Path("radar/cart"): geometry} if (self.folder / "cart").is_dir() else {}

    def fixes(self) -> Iterator[Fix]:
        return table_rows(self, self.root / "applanix" / "gps_post_process.csv", _fix)

    def imu(self) -> Iterator[Imu]:
        return table_rows(self, self.root / "applanix" / "imu.csv", _imu)


def _fix(row: dict[str, str]) -> Fix:
    """The angles are in radians. The altitude is above a local plane, so it is left unknown."""
    position = *map(math.degrees, columns_of(row, "latitude longitude")), math.nan
    return Fix(unix_stamp(row["gpstime"]), position)


def _imu(row: dict[str, str]) -> Imu:
    """The columns are time, then angular velocity and acceleration, each as z, y, x."""
    time, *names = row
    wz, wy, wx, az, ay, ax = columns_of(row, " ".join(names))
    return Imu(unix_stamp(row[time]), None, (wx, wy, wz), (ax, ay, az))
