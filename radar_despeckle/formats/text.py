"""Lines, numbers and times in the text files that come with data sets."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TypeVar

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.records import Recording

T = TypeVar("T")
LAST_STAMP = 2**31 * 10**9 - 1  # a ROS time's seconds are an int32


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((n, line.strip()) for n, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError:
        raise RadarError(f"{path} is not UTF-8 text") from None
    except OSError as error:
        raise RadarError(f"cannot read {path}: {error.strerror}") from None


def numbers(fields: Iterable[str]) -> list[float]:
    values = [float(field) for field in fields]
    if not all(map(math.isfinite, values)):
        raise ValueError("a number is not finite")
    return values


def unix_stamp(text: str) -> int:
    """Nanoseconds from a Unix time in s, ms, us or ns. Since 2001, its size gives its unit."""
    try:
        time = Decimal(text)
    except InvalidOperation:
        time = Decimal(0)
    # A spreadsheet's 1.5E+15 has lost the digits that matter.
    if time.is_finite() and time > 0 and time.adjusted() in (9, 12, 15, 18) and "+" not in text:
        stamp = int(time.scaleb(18 - time.adjusted()))
        if stamp <= LAST_STAMP:
            return stamp
    raise ValueError(f"'{text}' is not a whole Unix time")


def table_rows(
    recording: Recording, path: Path, parse: Callable[[dict[str, str]], T], columns: str = ""
) -> Iterator[T]:
    """Each row of a CSV file, if the file exists, parsed. Bad rows are the recording's failures.

    `columns` is the header line, for a file that has none.
    """
    if not path.exists():
        return
    with recording.skipping_failure():
        lines = numbered_lines(path)
        names = _cells(path, columns or next(lines, (0, ""))[1])
        for number, line in lines:
            cells = _cells(path, line)
            try:
                if any(cells):
                    yield parse(dict(zip(names, cells, strict=False)))
            except (KeyError, ValueError, OverflowError) as error:
                if isinstance(error, KeyError) and error.args[0] not in names:
                    raise RadarError(f"{path} has no comma-separated column {error}") from None
                with recording.skipping_failure():
                    cause = f"no {error}" if isinstance(error, KeyError) else error
                    raise RadarError(f"{path}, line {number}: {cause}") from None


def _cells(path: Path, line: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], skipinitialspace=True))]
    except csv.Error as error:
        raise RadarError(f"{path} is not a CSV file: {error}") from None


def columns_of(row: dict[str, str], names: str) -> list[float]:
    return numbers(row[name] for name in names.split())
