"""A mosaic, with any further sites in its folder, as one page to hand to a client."""

import re
from pathlib import Path

import numpy as np
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.folder import REPORT_NAME, STORE_NAME, read_report
from radar_despeckle.formats.maps.page import figures, write_page
from radar_despeckle.formats.maps.page.content import ListedCrack, Sheet, Site
from radar_despeckle.formats.maps.page.images import coloured
from radar_despeckle.formats.text import natural_order
from radar_despeckle.gpr.settings import InspectionSettings
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.report.cracks import list_cracks
from radar_despeckle.pipelines.report.sections import SectionDrawer
from radar_despeckle.pipelines.report.sheets import plan_sheets
from radar_despeckle.pipelines.report.slices import SliceDrawer
from radar_despeckle.pipelines.report.track import SurveyTrack

_SECTIONS, _FEWEST_SECTIONS, _MOST_SECTIONS = 240, 4, 12  # on a page, and on one of its sheets


def write_report(folder: Path, output: Path, title: str = "", progress: bool = False) -> list[Site]:
    """Write the page whole or not at all, and return what it shows."""
    if not (folder / STORE_NAME).is_file():
        raise RadarError(f"{folder} is not a mosaic: it has no {STORE_NAME}. Make one with mosaic")
    others = [p.parent for p in folder.glob(f"site_*/{STORE_NAME}")]
    others = [path for path in others if re.fullmatch(r"site_\d+", path.name)]
    measured = [path for path in (folder, *sorted(others, key=natural_order)) if _has_scans(path)]
    if not measured:
        raise RadarError(f"nothing has been measured in {folder} yet")
    sites = []
    for path in measured:
        name = "Site 1" if path == folder else path.name.replace("site_", "Site ")
        with Mosaic(path) as mosaic:
            sites.append(_site(mosaic, name, 1 / len(measured), progress))
    write_page(output, title or folder.resolve().name, sites)
    return sites


def _has_scans(folder: Path) -> bool:
    with Mosaic(folder) as mosaic:
        return mosaic.begun and next(mosaic.store.every(), None) is not None


def _site(mosaic: Mosaic, name: str, share: float, progress: bool) -> Site:
    layout, ground = mosaic.layout, mosaic.layout.ground
    track = SurveyTrack.of(mosaic.store.every())
    windows = plan_sheets(track, layout.cell, ground.slices, share)
    no_search = mosaic.crack_obstacle()
    cracks = [] if no_search else list_cracks(mosaic, track.route, share)

    cell = next(iter(windows.values())).cell
    draw_slices = SliceDrawer(mosaic, cell, track.finest_step)
    most = np.clip(_SECTIONS * share // len(windows), _FEWEST_SECTIONS, _MOST_SECTIONS)
    draw_sections = SectionDrawer(mosaic, track, int(most))
    sheets, local = [], not layout.crs
    for stretch, window in tqdm(
        windows.items(), unit="sheet", disable=None if progress else True, leave=False
    ):
        slices, span = draw_slices(window), (stretch.start, stretch.end)
        sections, lanes = draw_sections(stretch, window)
        leg = track.route.legs[stretch.leg]
        frames = [figures.section_frame(s, ground.max_depth, window, leg, span) for s in sections]
        sheets.append(
            Sheet(
                span,
                window,
                figures.sheet_frame(window, leg, span, local),
                [coloured(grey) for grey in slices],
                [(s.lane, f, coloured(s.grey)) for s, f in zip(sections, frames, strict=True)],
                lanes,
            )
        )

    overview = figures.track_map(track.lanes, list(windows.values()), cracks, local)
    whole = sheets[0].span[0], sheets[-1].span[1]
    report = read_report(mosaic.folder)
    return Site(
        name=name,
        layout=layout,
        route=track.route,
        overview=overview,
        sheets=sheets,
        reduced=draw_slices.reduced,
        first_slice=_first_slice(cracks, ground.slices),
        cracks=cracks,
        crack_counts=figures.crack_counts(cracks, whole) if cracks and len(sheets) > 1 else None,
        no_search=no_search,
        crack_settings=layout.saved(InspectionSettings).cracks,
        sentences=[*report.get("summary", mosaic.describe()), *_omissions(mosaic, bool(report))],
        earlier_runs=report.get("earlier_runs", []),
    )


def _first_slice(cracks: list[ListedCrack], slices: int) -> int:
    """The page opens where most cracks show best, or else a quarter of the way down."""
    best = [crack.close_up.best_slice for crack in cracks if crack.close_up]
    return int(np.bincount(best).argmax()) if best else slices // 4


def _omissions(mosaic: Mosaic, has_report: bool) -> list[str]:
    said = []
    if not has_report:
        said.append(f"{REPORT_NAME} is missing or damaged, so what was left out is not known.")
    if stale := len(mosaic.store.stale_tiles()):
        said.append(
            f"The mosaic is unfinished: {stale:,} of its {len(mosaic.store.tiles()):,} tiles are "
            "still to be drawn and searched, so cracks may be missing."
        )
    return said
