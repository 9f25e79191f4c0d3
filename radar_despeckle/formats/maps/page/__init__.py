"""A report as one HTML file, which needs no other file and no network."""

import base64
import datetime
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pyproj

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.formats.maps.geotiff import transform_of
from radar_despeckle.formats.maps.layout import Layout, band_tags
from radar_despeckle.formats.maps.page.content import ListedCrack, Sheet, Site
from radar_despeckle.formats.maps.page.crack_table import crack_csv
from radar_despeckle.formats.maps.page.images import coloured, data_url

_TEMPLATES = Path(__file__).parent / "templates"


class _Mark(NamedTuple):
    """A crack on its sheet, with the top of its course in percent of the slice."""

    crack: ListedCrack
    sheet: int
    left: float
    top: float


def write_page(path: Path, title: str, sites: Sequence[Site]) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"fixed": _fixed, "crs_name": _crs_name, "settings": _settings}
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    page = templates.get_template("report.html").generate(
        title=title,
        sites=sites,
        today=datetime.date.today(),
        csv=data_url("text/csv;charset=utf-8", crack_csv(title, sites)),
        colour_bar=coloured(np.arange(1, 256, dtype=np.uint8)[None]),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        band_tags=band_tags,
        transform_of=transform_of,
        marks_of=_marks,
    )
    # A file's name need not be valid UTF-8.
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(page)


def _marks(site: Site) -> list[_Mark]:
    starts, marks = [sheet.span[0] for sheet in site.sheets], []
    for crack in site.cracks:
        if crack.close_up:
            number = max(int(np.searchsorted(starts, crack.chainage)), 1)
            marks.append(_Mark(crack, number, *_top_of(crack, site.sheets[number - 1])))
    return marks


def _top_of(crack: ListedCrack, sheet: Sheet) -> tuple[float, float]:
    cells = sheet.window.to_cells(crack.found.course) + (0.5 + 0.5j)
    top = cells[cells.imag.argmin()]
    return 100 * top.real / sheet.window.columns, 100 * top.imag / sheet.window.rows


def _fixed(value: float, digits: int) -> str:
    """Never -0.0."""
    return f"{round(value, digits) + 0:.{digits}f}"


def _crs_name(crs: str) -> str:
    if not crs:
        return "Local coordinates, in metres"
    system = pyproj.CRS(crs)
    return crs if system.name == "unknown" else f"{system.name} ({crs})"


def _settings(layout: Layout) -> dict[str, Any]:
    """Without the folders of the inspector's computer."""
    return layout.settings | {"median_policy": Path(layout.settings["median_policy"]).name}
