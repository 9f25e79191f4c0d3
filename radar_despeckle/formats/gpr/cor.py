"""The `.cor` position files of MALA and ImpulseRadar.

A row is: scan from 1, date, time, latitude, N or S, longitude, E or W, height, M, and a figure
that is an accuracy for MALA and a GGA fix code for ImpulseRadar.
"""

import datetime
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._fixes import CORRUPT, FixLog, LoggedFix, parse_clock
from radar_despeckle.formats.table import is_cut
from radar_despeckle.formats.text import check_text_size, numbered_lines, parse_number
from radar_despeckle.gpr.line import Fixes

_REQUIRED_FIELDS = 7


def read_cor(path: Path, *, fix_codes: bool) -> dict[str, Any]:
    """The `fixes` and `rejected` of a `Line`."""
    log = FixLog()
    check_text_size(path)
    lines = list(numbered_lines(path))
    rows = [_split(line.text) for line in lines]
    for line, row in zip(lines, rows, strict=True):
        try:
            if not line.ended and is_cut(row, rows[:-1]):
                raise ValueError(row)
            log.add(_parse(row, fix_codes))
        except ValueError:
            log.rejected[CORRUPT] += 1
    if rows and log.rejected[CORRUPT] == len(rows):
        raise RadarError(
            f"{path}: no row reads as scan, date, time, latitude, N or S, longitude, E or W; "
            f"the first is {lines[0].text[:80]!r}"
        )
    return log.fields()


def write_cor(path: Path, fixes: Fixes) -> None:
    midnight = datetime.datetime(2000, 1, 1)  # fixes carry no date
    times, heights, accuracies = np.nan_to_num([fixes.time, fixes.height, fixes.accuracy])
    with path.open("w", newline="\r\n") as file:
        for scan, latitude, longitude, time, height, accuracy in zip(
            fixes.scan, fixes.latitude, fixes.longitude, times, heights, accuracies, strict=True
        ):
            moment = midnight + datetime.timedelta(seconds=time)
            file.write(
                f"{scan + 1}\t{moment.isoformat(chr(9), 'milliseconds')}\t"
                f"{abs(latitude):.11f}\t{'S' if latitude < 0 else 'N'}\t"
                f"{abs(longitude):.11f}\t{'W' if longitude < 0 else 'E'}\t"
                f"{height:.3f}\tM\t{accuracy:.3f}\n"
            )


def _split(row: str) -> list[str]:
    row = row.replace('"', "")
    fields = row.upper().replace(";", " ").split()
    if len(fields) < _REQUIRED_FIELDS or fields[0].endswith(","):  # so commas are not decimal
        fields = [field.strip() for field in row.upper().split(",")]
    return fields


def _parse(fields: list[str], fix_codes: bool) -> LoggedFix:
    scan, _, clock, latitude, north, longitude, east, *rest = fields
    if north not in ("N", "S") or east not in ("E", "W"):
        raise ValueError(fields)
    fix = LoggedFix(
        scan=int(re.sub(r"[.,]0+$", "", scan)) - 1,
        latitude=_signed(latitude, negative=north == "S"),
        longitude=_signed(longitude, negative=east == "W"),
        height=parse_number(rest[0]) if rest else math.nan,
        time=parse_clock(clock),
    )
    if len(rest) < 3:
        return fix
    if fix_codes and rest[2].isdigit():
        return fix._replace(quality=int(rest[2]))
    return fix._replace(accuracy=parse_number(rest[2]) or math.nan)


def _signed(degrees: str, negative: bool) -> float:
    value = parse_number(degrees)
    return -abs(value) if negative else value
