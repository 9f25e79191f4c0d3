"""Tables in text files, however they were saved. Rows are read one at a time."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.text import TextLine, is_number, numbered_lines, parse_number

CUT_SHORT = "the file seems cut short inside a number; if this row is whole, add a line end"

_DELIMITERS = ("\t", ";", ",", "|", " ")
_MAX_TITLE_ROWS = 50
_ROWS_COMPARED = 32
_DIGITS = re.compile(r"[-+]?(\d*)[.,]?(\d*)", re.ASCII)


class Row(NamedTuple):
    number: int  # of its line in the file
    cells: list[str]  # stripped of spaces
    cut: bool = False  # the file ends inside the last cell


def read_rows(path: Path, is_first: Callable[[list[str]], bool], wanted: str) -> Iterator[Row]:
    """The first row whose cells `is_first` accepts, and those below it, but for blanks and #.

    That row sets the delimiter, and what lies above it is a title. `wanted` describes it.
    """
    lines, line = numbered_lines(path), None
    try:
        for line in islice(lines, _MAX_TITLE_ROWS):
            for delimiter in _DELIMITERS:
                first = next(_split(iter([line]), delimiter))
                if is_first(first.cells):
                    yield first
                    below = _split(lines, delimiter, first.cells)
                    yield from (row for row in below if any(row.cells) and row.cells[0][:1] != "#")
                    return
    except csv.Error as error:
        raise RadarError(f"{path} is not a table: {error}") from None
    if line:
        raise RadarError(f"{path} has no {wanted}")


def starts_with_numbers(cells: list[str]) -> bool:
    """An `is_first` for a table without a header."""
    return len(cells) >= 3 and all(map(is_number, cells[:3]))


def is_cut(cells: list[str], above: Sequence[list[str]]) -> bool:
    """Whether a last row, which has no line end, stops inside a number.

    Only its column can tell. A cut that this misses is no larger than the column's own steps.
    """
    place, cell = len(cells) - 1, cells[-1]
    column = [row[place] for row in above[-_ROWS_COMPARED:] if len(row) > place]
    column = [text for text in column if is_number(text)]
    if not column or not is_number(cell):
        return False
    (whole, decimals), (whole_above, _) = _digit_counts(cell), _digit_counts(column[-1])
    usual = {_digit_counts(text)[1] for text in column}
    zero_padded = len(usual) == 1 and min(usual) > 1 and any(text[-1] == "0" for text in column)
    if zero_padded and decimals < min(usual):
        return True
    *steps, jump = (abs(b - a) for a, b in pairwise(map(parse_number, [*column, cell])))
    lost_magnitude = not decimals and whole < whole_above and whole_above > 4
    return (column[-1].startswith(cell) or lost_magnitude) and jump > 2 * max(steps, default=0)


def _digit_counts(number: str) -> tuple[int, int]:
    """Before and after the decimal point."""
    found = _DIGITS.match(number)
    return (len(found[1]), len(found[2])) if found else (0, 0)


def _split(lines: Iterator[TextLine], delimiter: str, *above: list[str]) -> Iterator[Row]:
    recent = deque(above, _ROWS_COMPARED)
    taken: list[TextLine] = []  # a quoted cell can span lines
    exhausted = False

    def texts() -> Iterator[str]:
        nonlocal exhausted
        for line in lines:
            taken.append(line)
            yield " ".join(line.text.split()) if delimiter == " " else line.text.replace(",\t", ",")
        exhausted = True

    for cells in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True):
        if exhausted and len(taken) > 1:
            raise csv.Error(f"the quote on line {taken[0].number} is never closed")
        cells = [cell.strip() for cell in cells]
        yield Row(taken[0].number, cells, not taken[-1].ended and is_cut(cells, list(recent)))
        recent.append(cells)
        taken.clear()
