"""The navigation data that come with the data sets."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Protocol, TypeVar

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.navtech.image_folder import Dataset
from radar_despeckle.formats.table import CUT_SHORT, Row, read_rows, starts_with_numbers
from radar_despeckle.formats.text import is_number, parse_number

MAX_HOURS_APART = 3  # longer than any drive, of which only one scan may have been kept
_FIRST_UNIX_STAMP = 10**18


class _Stamped(Protocol):
    @property
    def stamp(self) -> int: ...


T = TypeVar("T", bound=_Stamped)
Parse = Callable[[dict[str, str]], T]


def table_records(
    dataset: Dataset, path: Path, parse: Parse[T], columns: str, header: bool = True
) -> Iterator[T]:
    """Each row of a CSV file, if the file exists, parsed. Bad rows are the data set's failures.

    `columns` has, between spaces, the names that the header must hold; without one, all in order.
    """
    if path.exists():
        with dataset.skipping_failure():
            yield from during_drive(dataset, path, _parsed(dataset, path, parse, columns, header))


def during_drive(dataset: Dataset, path: Path, records: Iterator[T]) -> Iterator[T]:
    """The records, each time once. Those far from the scans in time are a failure of `path`."""
    stamps = [stamp for stamp in dataset.stamps() if stamp is not None] or [0]
    first, last, margin = min(stamps), max(stamps), MAX_HOURS_APART * 3600 * 10**9
    previous = None
    for record in records:
        if first - margin <= record.stamp <= last + margin:
            if record.stamp != previous:
                yield record
            previous = record.stamp
        elif last < _FIRST_UNIX_STAMP:
            dataset.add_failure(f"{path} cannot be matched to scans that have no times")
            return
        else:
            dataset.add_failure(
                f"{path} has times on {_date(record.stamp)}, over {MAX_HOURS_APART} hours from "
                f"the scans of {_date(first)}: is it from another drive?"
            )


def has_columns(path: Path, columns: str) -> bool:
    with suppress(RadarError):
        return any(_from_header(path, columns))
    return False


def columns_of(row: dict[str, str], names: str) -> list[float]:
    if missing := [name for name in names.split() if not row[name]]:
        raise ValueError(f"no {missing[0]!r}")
    return [parse_number(row[name]) for name in names.split()]


def filled(cells: list[str]) -> list[str]:
    """Without the empty cells with which a spreadsheet pads a short row."""
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _parsed(
    dataset: Dataset, path: Path, parse: Parse[T], columns: str, header: bool
) -> Iterator[T]:
    if header:
        rows = _from_header(path, columns)
        names = _names(next(rows, Row(0, [])).cells)
        if any(map(is_number, names)):
            raise RadarError(f"{path} has numbers in its header: are its line ends lost?")
        if twice := [name for name in columns.split() if names.count(name) > 1]:
            raise RadarError(f"{path} has two columns named {twice[0]}")
    else:
        rows, names = read_rows(path, starts_with_numbers, "row of numbers"), columns.split()
    for number, cells, cut in rows:
        try:
            if cut:
                raise ValueError(CUT_SHORT)
            if any(cells[len(names) :]):
                raise ValueError(f"{len(cells)} values for {len(names)} columns")
            yield parse(dict(zip_longest(names, cells, fillvalue="")))
        except (ValueError, OverflowError) as error:
            dataset.add_failure(f"{path}, line {number}: {error}")


def _from_header(path: Path, columns: str) -> Iterator[Row]:
    needed = columns.split()
    wanted = f"header with the columns {', '.join(needed)}"
    return read_rows(path, lambda cells: set(needed) <= set(_names(cells)), wanted)


def _names(cells: list[str]) -> list[str]:
    return [cell.lstrip("# ").lower().replace(" ", "_") for cell in cells]


def _date(stamp: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(stamp // 10**9))
