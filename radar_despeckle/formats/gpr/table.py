"""Tables of positions: the user's `<line>.csv` or `topo_<line>.txt`, and MALA's `.pos`."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._fixes import NO_FIX, NO_POSITION, FixLog, LoggedFix, parse_clock
from radar_despeckle.formats.gpr._scan_numbers import (
    find_restarts,
    renumbered,
    turned_with_its_scans,
)
from radar_despeckle.formats.gpr._text import METRES_PER_FOOT, find_beside
from radar_despeckle.formats.gpr._traces import MAX_SCANS
from radar_despeckle.formats.table import CUT_SHORT, Row, read_rows, starts_with_numbers
from radar_despeckle.formats.text import check_text_size, numbered_lines, parse_number
from radar_despeckle.gpr.line import UNKNOWN_QUALITY, Coordinates, Fixes, Line

MAX_COORDINATE = 1e8  # metres; eastings with a zone prefix reach 6e7

_SPELLINGS = {
    "scan": "scan trace scannumber tracenumber scanno traceno",
    "latitude": "latitude lat",
    "longitude": "longitude lon long lng",
    "east": "east easting e x",
    "north": "north northing n y",
    "height": "height elevation elev altitude alt z h",
    "quality": "quality fixquality",
    "time": "time",
    "accuracy": "accuracy",
    "hdop": "hdop",
}
_COLUMNS = {spelling: name for name, words in _SPELLINGS.items() for spelling in words.split()}
_UNIT = re.compile(r"\s*[(\[](.*)[)\]]$|[ _](m|ft|deg)$")
_METRES_PER_UNIT = {"": 1.0, "m": 1.0, "ft": METRES_PER_FOOT, "cm": 0.01, "mm": 0.001}
_LENGTHS = ("east", "north", "height", "accuracy")
_PAIRS = (("latitude", "longitude"), ("east", "north"))
_MISSING = ("", "na", "nan", "n/a", "#n/a", "null")

Columns = dict[str, np.ndarray]


def positions_beside(folder: Path, line: Line) -> dict[str, Any]:
    """The fields of `line` that its table replaces, or that fit its GNSS log to its scans."""
    fields = _table_beside(folder, line)
    placed = renumbered(replace(line, **fields))
    if "fixes" not in fields:  # a user's table counts the scans as they are now
        placed = turned_with_its_scans(placed)
    return fields | {"fixes": placed.fixes, "rejected": placed.rejected, "notes": placed.notes}


def _table_beside(folder: Path, line: Line) -> dict[str, Any]:
    path = find_beside(folder / f"{line.name}.csv", ".csv")
    path = path or find_beside(folder / f"topo_{line.name}.txt", ".txt")
    if path is None:
        return {}
    columns = _read_table(path, line.scans)
    fields: dict[str, Any] = {"files": (*line.files, path)}
    if "latitude" in columns and "longitude" in columns:
        fields |= _fixes(path, columns)
    if "east" in columns and "north" in columns:
        fields["coordinates"] = _coordinates(path, columns)
        if blank := int(np.isnan(columns["east"] + columns["north"]).sum()):
            fields["rejected"] = {**fields.get("rejected", line.rejected), NO_POSITION: blank}
    return fields


def read_pos(path: Path) -> Coordinates | None:
    """A header line, then rows of scan, northing, easting and height."""
    names = ("scan", "north", "east", "height")
    check_text_size(path)
    if not any(line.text.lstrip(' \t"')[:1].isdigit() for line in numbered_lines(path)):
        return None
    rows = list(read_rows(path, starts_with_numbers, "row of scan, northing, easting and height"))
    columns = _parse_rows(path, rows, dict(enumerate(names)), len(names))
    return _coordinates(path, {**columns, "scan": _scans_from_zero(path, columns["scan"])})


def write_pos(path: Path, where: Coordinates) -> None:
    rows = np.column_stack([where.scan + 1, where.north, where.east, np.nan_to_num(where.height)])
    np.savetxt(path, rows, "%d\t%.4f\t%.4f\t%.4f", newline="\r\n", header="UNITS:m", comments="")


def write_fix_table(path: Path, fixes: Fixes) -> None:
    rows = np.column_stack(
        [fixes.scan + 1, *(getattr(fixes, name) for name in LoggedFix._fields[1:])]
    )
    np.savetxt(path, rows, "%.14g", ",", header=",".join(LoggedFix._fields), comments="")


def _read_table(path: Path, scans: int) -> Columns:
    check_text_size(path)
    wanted = (
        "columns named latitude and longitude, or east and north, but by its name it is taken "
        "for its line's positions"
    )
    rows = list(read_rows(path, _names_positions, wanted))
    if len(rows) < 2:
        raise RadarError(f"{path} has no rows")
    header = rows.pop(0)
    titles = [_name_and_unit(cell) for cell in header.cells]
    names = {place: name for place, (name, _) in enumerate(titles) if name}
    if len(set(names.values())) < len(names):
        raise RadarError(f"{path}, line {header.number}: two columns have the same meaning")
    columns = _parse_rows(path, rows, names, len(titles))
    for name, unit in titles:
        if name in _LENGTHS:
            if unit not in _METRES_PER_UNIT:
                raise RadarError(f"{path}: {name} is in {unit[:20]!r}, not m, cm, mm or ft")
            columns[name] *= _METRES_PER_UNIT[unit]
    if "scan" in columns:
        return {**columns, "scan": _scans_from_zero(path, columns["scan"])}
    if len(rows) != scans:
        raise RadarError(
            f"{path} has {len(rows)} rows for {scans} scans: give every scan a row, "
            "or add a column named scan"
        )
    return {**columns, "scan": np.arange(scans)}


def _names_positions(cells: list[str]) -> bool:
    names = {_name_and_unit(cell)[0] for cell in cells}
    return any(names.issuperset(pair) for pair in _PAIRS)


def _name_and_unit(title: str) -> tuple[str, str]:
    title = title.lower()
    unit = _UNIT.search(title)
    name = _COLUMNS.get(re.sub(r"[\W_]", "", _UNIT.sub("", title)), "")
    return name, (unit[1] or unit[2] or "") if unit else ""


def _parse_rows(path: Path, rows: list[Row], names: dict[int, str], width: int) -> Columns:
    columns = {name: np.full(len(rows), math.nan) for name in names.values()}
    for index, (number, cells, cut) in enumerate(rows):
        if cut:
            raise RadarError(f"{path}, line {number}: {CUT_SHORT}")
        if any(cells[width:]) or len(cells) <= max(names):
            raise RadarError(f"{path}, line {number}: {len(cells)} values for {width} columns")
        for place, name in names.items():
            cell = cells[place]
            try:
                if name == "time" and ":" in cell:
                    columns[name][index] = parse_clock(cell)
                elif cell.lower() not in _MISSING:
                    columns[name][index] = parse_number(cell)
            except ValueError as error:
                raise RadarError(f"{path}, line {number}, {name}: {error}") from None
    return columns


def _scans_from_zero(path: Path, numbers: np.ndarray) -> np.ndarray:
    if not ((numbers >= 0) & (numbers < MAX_SCANS) & (numbers == np.rint(numbers))).all():
        raise RadarError(f"{path}: every row's scan must be a whole number, from 1")
    return numbers.astype(np.int64) - int(numbers.min() > 0)


def _fixes(path: Path, columns: Columns) -> dict[str, Any]:
    if (np.abs(columns["latitude"]) > 90).any() or (np.abs(columns["longitude"]) > 180).any():
        raise RadarError(f"{path}: latitude and longitude must be decimal degrees, to 90 and 180")
    log = FixLog()
    names = [name for name in LoggedFix._fields if name in columns]
    for row in zip(*(columns[name].tolist() for name in names), strict=True):
        fix = LoggedFix(**dict(zip(names, row, strict=True)))
        if math.isnan(fix.latitude) or math.isnan(fix.longitude):
            log.rejected[NO_FIX] += 1
        else:
            log.add(fix._replace(quality=UNKNOWN_QUALITY) if math.isnan(fix.quality) else fix)
    return log.fields()


def _coordinates(path: Path, columns: Columns) -> Coordinates:
    scan = columns["scan"]
    if restarts := find_restarts(scan):
        raise RadarError(
            f"{path}: the scan numbers restart after {scan[restarts[0] - 1] + 1}; "
            "number the scans through the whole line"
        )
    height = columns.get("height", np.full(len(scan), math.nan))
    points = np.column_stack([scan, columns["east"], columns["north"], height])
    points = points[np.argsort(scan, kind="stable")]
    points = points[~np.isnan(points[:, 1:3]).any(axis=1)]
    if len(points) == 0 or np.abs(points[:, 1:3]).max() > MAX_COORDINATE:
        raise RadarError(f"{path}: east and north must be metres, up to {MAX_COORDINATE:g}")
    change = np.diff(points[:, :3], axis=0, prepend=-1)
    moved = (change[:, 0] == 0) & change[:, 1:].any(axis=1)
    if moved.any():
        raise RadarError(f"{path} gives two positions for scan {points[moved][0, 0] + 1:.0f}")
    scan, east, north, height = points[change[:, 0] > 0].T.copy()
    return Coordinates(scan.astype(np.int64), east, north, height)
