"""Lines, numbers and times in text files, however they were saved."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import NamedTuple

from radar_despeckle.errors import RadarError

MAX_TEXT_BYTES = 2**28  # a day of NMEA at 20 Hz is about half of this
MAX_LINE = 1_000_000  # characters
LAST_STAMP = 2**31 * 10**9 - 1  # a ROS time's seconds are an int32

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)


class TextLine(NamedTuple):
    number: int
    text: str  # stripped of spaces
    ended: bool  # false if the file stops at its last character, which may then be cut short


def numbered_lines(path: Path) -> Iterator[TextLine]:
    """The lines that are not blank. Only ASCII matters here, so accents need not decode."""
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
        with path.open(encoding=encoding, errors="replace") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if len(line.rstrip("\n")) > MAX_LINE:
                    raise RadarError(
                        f"{path}, line {number}: no line end within {MAX_LINE:,} characters"
                    )
                if not line.isspace():
                    yield TextLine(number, line.strip(" \n"), line[-1].isspace())
    except OSError as error:
        raise RadarError(f"cannot read {path}: {error.strerror}") from None


def check_text_size(path: Path) -> None:
    """For a file whose contents are all held at once."""
    if path.is_file() and path.stat().st_size > MAX_TEXT_BYTES:
        raise RadarError(f"{path} is past the limit of {MAX_TEXT_BYTES // 2**20} MB of text")


def read_text_lines(path: Path) -> list[str]:
    """All the lines that are not blank."""
    check_text_size(path)
    return [line.text for line in numbered_lines(path)]


def is_number(text: str) -> bool:
    try:
        parse_number(text)
    except ValueError:
        return False
    return True


def parse_number(text: str) -> float:
    """A finite number with a decimal point or comma, or ValueError."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise ValueError(f"{text[:40]!r} is not a number")
    return value


def unix_stamp(text: str) -> int:
    """Nanoseconds from a Unix time in s, ms, us or ns. Since 2001, its size gives its unit."""
    try:
        time = Decimal(text.replace(",", "."))
    except InvalidOperation:
        time = Decimal(0)
    # A spreadsheet's 1.5E+15 has lost the digits that matter.
    if time.is_finite() and time > 0 and time.adjusted() in (9, 12, 15, 18) and "+" not in text:
        stamp = int(time.scaleb(18 - time.adjusted()))
        if stamp <= LAST_STAMP:
            return stamp
    raise ValueError(f"'{text}' is not a whole Unix time")


def natural_order(path: Path) -> tuple[str, str]:
    """A key that sorts file 2 before file 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()), path.name
