"""The CSV files of navigation data that come with the data sets."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.records import Recording
from radar_despeckle.formats.text import numbered_lines, parse_number

T = TypeVar("T")


def table_rows(
    recording: Recording, path: Path, parse: Callable[[dict[str, str]], T], columns: str = ""
) -> Iterator[T]:
    """Each row of a CSV file, if the file exists, parsed. Bad rows are the recording's failures.

    `columns` has the names, between spaces, for a file with no header.
    """
    if not path.exists():
        return
    with recording.skipping_failure():
        rows = split_rows(path)
        names = columns.split() or [name.lower() for name in next(rows, (0, []))[1]]
        for number, cells in rows:
            try:
                yield parse(dict(zip(names, cells, strict=False)))
            except (KeyError, ValueError, OverflowError) as error:
                if isinstance(error, KeyError) and error.args[0] not in names:
                    raise RadarError(f"{path} has no column {error}") from None
                with recording.skipping_failure():
                    cause = f"no {error}" if isinstance(error, KeyError) else error
                    raise RadarError(f"{path}, line {number}: {cause}") from None


def split_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that holds any. The first line sets the delimiter."""
    delimiter = ""
    for number, line in numbered_lines(path):
        delimiter = delimiter or _delimiter_of(line.strip())
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise RadarError(f"{path} is not a CSV file: {error}") from None
        while cells and not cells[-1].strip():  # a spreadsheet pads short rows
            del cells[-1]
        if cells:
            yield number, [cell.strip() for cell in cells]


def _delimiter_of(line: str) -> str:
    return ";" if ";" in line else "\t" if "\t" in line.replace(",\t", "") else ","


def columns_of(row: dict[str, str], names: str) -> list[float]:
    return [parse_number(row[name]) for name in names.split()]
