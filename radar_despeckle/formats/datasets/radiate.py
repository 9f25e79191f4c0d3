"""RADIATE, from Heriot-Watt University."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.datasets._tables import split_rows
from radar_despeckle.formats.image_folder import Dataset
from radar_despeckle.formats.records import Fix, Imu
from radar_despeckle.formats.text import LAST_STAMP, numbered_lines, parse_number

_TIME_LINE = re.compile(r"Frame:\s*(\d{1,9})\s+Time:\s*(\d{1,10})\.(\d{1,9})", re.ASCII | re.I)


def read_times(path: Path) -> dict[int, int]:
    """Each frame number's stamp. The nanoseconds lack leading zeros: `.44660272` is 0.0447 s."""
    times: dict[int, int] = {}
    for number, line in numbered_lines(path):
        match = _TIME_LINE.fullmatch(line.strip())
        if not match or int(match[2]) * 10**9 > LAST_STAMP:
            raise RadarError(
                f"{path}, line {number}: expected 'Frame: N Time: SECONDS.NANOSECONDS'"
            )
        frame, seconds, nanoseconds = map(int, match.groups())
        stamp = seconds * 10**9 + nanoseconds
        if times.setdefault(frame, stamp) != stamp:
            raise RadarError(f"{path}, line {number}: frame {frame} already has another time")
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

    def fixes(self) -> Iterator[Fix]:
        return (Fix(stamp, v[:3], v[3:12]) for stamp, v in self._navigation())

    def imu(self) -> Iterator[Imu]:
        return (Imu(t, v[12:16], v[16:19], v[19:22], v[22:]) for t, v in self._navigation())

    def _navigation(self) -> Iterator[tuple[int, list[float]]]:
        index, times = self.root / "GPS_IMU_Twist.txt", {}
        if index.exists():
            with self.skipping_failure():
                times = read_times(index)
        for frame, stamp in sorted(times.items(), key=lambda item: item[1]):
            path = self.root / "GPS_IMU_Twist" / f"{frame:06}.txt"
            if path.exists():
                with self.skipping_failure():
                    yield stamp, _navigation_values(path)


def _navigation_values(path: Path) -> list[float]:
    rows = [cells for _, cells in split_rows(path)][:16]
    try:
        if [len(row) for row in rows] != [3] * 4 + [4] + [3] * 11:
            raise ValueError("expected 16 lines of 3 numbers, with 4 on the fifth")
        return [parse_number(cell) for row in rows for cell in row]
    except ValueError as error:
        raise RadarError(f"{path}: {error}") from None
