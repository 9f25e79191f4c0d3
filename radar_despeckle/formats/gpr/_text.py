"""The text files beside a line: finding them, and headers of keys and values."""

import re
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.text import parse_number, read_text_lines

METRES_PER_FOOT = 0.3048


def find_beside(path: Path, *suffixes: str) -> Path | None:
    """The first file that has `path`'s name and one of the suffixes, in lower or upper case."""
    for suffix in suffixes:
        for spelling in (suffix, suffix.upper()):
            if path.with_suffix(spelling).is_file():
                return path.with_suffix(spelling)
    return None


def shared_stem(path: Path) -> str:
    """The name that the files of a line's channels or antennas have in common."""
    ending = r"_(A\d\d|\d)$" if path.suffix.lower() == ".iprb" else r"_A\d\d?$"
    stem = re.sub(ending, "", path.stem) or path.stem
    return path.stem if path.with_stem(stem).exists() else stem  # that is another line


def find_positions(path: Path, ending: str) -> Path | None:
    """A line's own file of positions, or else the one that it shares with its other antennas."""
    stems = dict.fromkeys((path.stem, shared_stem(path)))
    files = (path.with_name(stem + ending) for stem in stems)
    return next(filter(None, (find_beside(file, file.suffix) for file in files)), None)


def frequency_in(antenna: str) -> float | None:
    """The MHz in an antenna's name, such as '400 MHz shielded', '1.6GHz' or '500_shielded'."""
    antenna = " ".join(antenna.split())
    antenna = re.sub(r"^(\d{2,4})[ _]*(?=(un)?shielded)", r"\1 MHz ", antenna, flags=re.IGNORECASE)
    found = re.search(r"(\d{1,4}(?:[.,]\d+)?) ?([MG])Hz", antenna, re.ASCII | re.IGNORECASE)
    if not found:
        return None
    return parse_number(found[1]) * (1000 if found[2] in "Gg" else 1) or None


class Header:
    """The file of `KEY<separator>value` lines beside a data file."""

    def __init__(self, data: Path, suffix: str, separator: str) -> None:
        path = find_beside(data, suffix)
        if path is None:
            raise RadarError(f"{data} needs its header, {data.with_suffix(suffix).name}, beside it")
        self.path = path
        self._values: dict[str, set[str]] = {}
        for line in read_text_lines(path):
            key, _, value = line.partition(separator)
            if value.strip():
                self._values.setdefault(" ".join(key.upper().split()), set()).add(value.strip())

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def error(self, problem: str) -> RadarError:
        return RadarError(f"{self.path}: {problem}")

    def text(self, key: str, default: str | None = None) -> str:
        values = sorted(self._values.get(key, () if default is None else (default,)))
        if not values:
            raise self.error(f"{key} is missing")
        if len(values) > 1:
            raise self.error(f"{key} is given both as {values[0][:40]!r} and {values[1][:40]!r}")
        return values[0]

    def numbers(self, key: str, limit: float) -> list[float]:
        """A list of values, each within `limit` of zero."""
        return [self._parse(key, word, -limit, limit) for word in self.text(key).split()]

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        if key not in self and default is not None:
            return default
        return self._parse(key, self.text(key), low, high)

    def count(self, key: str, low: int, high: int, default: int | None = None) -> int:
        value = self.number(key, low, high, default)
        if value != int(value):
            raise self.error(f"{key} is {value:g}, not a whole number")
        return int(value)

    def _parse(self, key: str, text: str, low: float, high: float) -> float:
        try:
            value = parse_number(text)
        except ValueError as error:
            raise self.error(f"{key}: {error}") from None
        if not low <= value <= high:
            raise self.error(f"{key} is {value:g}, outside {low:g} to {high:g}")
        return value
