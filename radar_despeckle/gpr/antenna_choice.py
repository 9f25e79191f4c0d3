"""One antenna's lines out of a survey's, since two frequencies do not belong in one image."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.line import Line

_ALIKE = 0.15  # as one antenna is sold as both 1.5 and 1.6 GHz


class _Antenna(NamedTuple):
    frequency: float | None
    number: int | None

    def has_frequency(self, megahertz: float | None) -> bool:
        return math.isclose(self.frequency or 0, megahertz or 0, rel_tol=_ALIKE)

    def __str__(self) -> str:
        if self.frequency is None:
            return f"channel {self.number}" if self.number else "an unnamed antenna"
        return f"{self.frequency:g} MHz" + (f" (channel {self.number})" if self.number else "")


_UNNAMED = _Antenna(None, None)


def choose_antenna(lines: Sequence[Line], antenna: float = 0) -> list[Line]:
    """The lines of the antenna with these MHz or this number, noting the others.

    0 takes the antenna with the most lines, and of those the first channel or highest frequency.
    """
    groups: dict[_Antenna, list[Line]] = {}
    for line in lines:
        alike = (
            known
            for known in groups
            if known.number == line.antenna_number and known.has_frequency(line.frequency)
        )
        groups.setdefault(next(alike, _Antenna(line.frequency, line.antenna_number)), []).append(
            line
        )
    notes = []
    if len(groups) == 2 and _UNNAMED in groups:
        unnamed = groups.pop(_UNNAMED)
        (named,) = groups
        groups[named] = list(lines)
        notes.append(
            f"{len(unnamed)} line(s), such as {unnamed[0].name}, do not name their antenna, "
            f"and are taken to be of {named} like the others."
        )
    wanted = [a for a in groups if not antenna or a.number == antenna or a.has_frequency(antenna)]
    if not wanted:
        recorded = " and ".join(map(str, groups)) or "nothing"
        raise RadarError(f"antenna = {antenna:g}, but the lines were recorded with {recorded}")
    chosen = max(wanted, key=lambda a: (len(groups[a]), -(a.number or 0), a.frequency or 0))
    notes += [
        f"{len(others)} line(s) of {other}, such as {others[0].name}, are left out so as not to "
        f"blend with those of {chosen}: {_how_to_choose(other, chosen)}."
        for other, others in groups.items()
        if other != chosen
    ]
    intervals = [line.sample_interval for line in groups[chosen]]
    if chosen.frequency is None and max(intervals) > 1.5 * min(intervals):
        notes.append(
            "The lines do not name their antenna, and differ in sampling. "
            "If their frequencies differ too, give each a folder of its own."
        )
    return [line.noting(*notes) for line in groups[chosen]]


def _how_to_choose(other: _Antenna, chosen: _Antenna) -> str:
    value = (not chosen.has_frequency(other.frequency) and other.frequency) or other.number
    return f"antenna = {value:g} takes them" if value else "give them a folder of their own"
