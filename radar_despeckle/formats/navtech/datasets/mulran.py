"""MulRan, from KAIST. Its Xsens already follows REP 103 and 145."""

from collections.abc import Iterator
from pathlib import Path

from radar_despeckle.formats.navigation import Imu, NavSatFix
from radar_despeckle.formats.navtech.datasets._tables import columns_of, table_records
from radar_despeckle.formats.navtech.image_folder import Dataset
from radar_despeckle.formats.text import unix_stamp

_COVARIANCE = " ".join(f"covariance_{index}" for index in range(9))
_FIX_COLUMNS = f"time latitude longitude altitude {_COVARIANCE}"
_IMU_COLUMNS = "time qx qy qz qw roll pitch yaw wx wy wz ax ay az mx my mz"


class Mulran(Dataset):
    """As its own player wants it, below `sensor_data`, or as it is downloaded, in one folder."""

    sensor = "mulran"
    SCAN_FOLDERS = tuple(
        parent + name
        for name in ("polar", "polar_oxford_form")
        for parent in ("sensor_data/radar/", "radar/", "")
    )
    MARKERS = (
        "sensor_data/radar",
        "data_stamp.csv",
        "navtech_top_stamp.csv",
        "xsens_imu.csv",
        "global_pose.csv",
        "polar_oxford_form",
    )

    @classmethod
    def find(cls, path: Path) -> Dataset | None:
        found = super().find(path)
        if found and found.root.name == "sensor_data":  # it has markers too
            return cls(path, found.folder, found.root.parent)
        return found

    def fixes(self) -> Iterator[NavSatFix]:
        return table_records(self, self._beside_radar("gps.csv"), _fix, _FIX_COLUMNS, header=False)

    def imu(self) -> Iterator[Imu]:
        path = self._beside_radar("xsens_imu.csv")
        return table_records(self, path, _imu, _IMU_COLUMNS, header=False)

    def _beside_radar(self, name: str) -> Path:
        nested = self.root / "sensor_data" / name
        return nested if nested.exists() else self.root / name


def _fix(row: dict[str, str]) -> NavSatFix:
    position = columns_of(row, "latitude longitude altitude")
    return NavSatFix(unix_stamp(row["time"]), position, columns_of(row, _COVARIANCE))


def _imu(row: dict[str, str]) -> Imu:
    imu = Imu(unix_stamp(row["time"]), columns_of(row, "qx qy qz qw"))
    if not row["wx"]:  # early sequences hold the attitude alone
        return imu
    return imu._replace(
        angular_velocity=columns_of(row, "wx wy wz"), acceleration=columns_of(row, "ax ay az")
    )
