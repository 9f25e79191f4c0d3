"""Lines, numbers and times in text files, however they were saved."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path

from radar_despeckle.errors import RadarError

MAX_TEXT_BYTES = 2**28  # a day of NMEA at 20 Hz is about half of this
LAST_STAMP = 2**31 * 10**9 - 1  # a ROS time's seconds are an int32

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)


def text_lines(path: Path) -> Iterator[str]:
    """Whatever the line ends. Only ASCII matters here, so an operator's accents need not decode."""
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
        with path.open(encoding=encoding, errors="replace", newline="\n") as lines:
            for text in lines:
                yield from text.rstrip("\r\n").split("\r")
    except OSError as error:
        raise RadarError(f"cannot read {path}: {error.strerror}") from None


def read_text_lines(path: Path) -> list[str]:
    """All the lines at once, for which there is a limit."""
    if path.is_file() and path.stat().st_size > MAX_TEXT_BYTES:
        raise RadarError(f"{path} is past the limit of {MAX_TEXT_BYTES // 2**20} MB of text")
    return list(text_lines(path))


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped of spaces."""
    return ((n, line.strip(" ")) for n, line in enumerate(text_lines(path), 1) if line.strip())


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
