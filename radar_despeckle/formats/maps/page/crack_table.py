"""The cracks of every site as CSV."""

import csv
import io
from collections.abc import Sequence

from radar_despeckle.formats.maps.page.content import Site

_COLUMNS = (
    *("survey", "site", "crack", "chainage", "offset", "length", "depth", "bottom", "confidence"),
    *("east", "north", "crs", "longitude", "latitude", "geojson_id"),
)


def crack_csv(title: str, sites: Sequence[Site]) -> bytes:
    """With a byte order mark, without which Excel does not read UTF-8."""
    file = io.StringIO()
    table = csv.writer(file)
    table.writerow(_COLUMNS)
    for site in sites:
        for crack in site.cracks:
            found, place = crack.found, crack.found.position
            measures = found.length, found.depth, found.bottom, found.confidence
            numbers = crack.chainage, crack.offset, *measures, place.real, place.imag
            degrees = [f"{value:.8f}" for value in crack.degrees] if crack.degrees else ["", ""]
            names = _text(title), site.name, crack.number
            crs = _text(site.layout.crs or "local")
            table.writerow([*names, *(f"{n:.3f}" for n in numbers), crs, *degrees, crack.feature])
    return file.getvalue().encode("utf-8-sig", "replace")


def _text(text: str) -> str:
    """A spreadsheet runs a cell that begins like a formula.

    Where its separator is a semicolon or a tab, it also begins a cell after each of those.
    """
    cell = ""
    for character in text:
        begins = cell.rstrip(' "')[-1:] in ("", ";", "\t", "\r", "\n")
        cell += "'" + character if begins and character in "=+-@" else character
    return cell
