"""A mosaic on disk: the swaths that were measured, and the GeoTIFF tiles drawn from them."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import STAGING_PREFIX, atomic_output
from radar_despeckle.formats.geojson import write_cracks
from radar_despeckle.formats.geotiff import map_crs, transform_of, write_geotiff
from radar_despeckle.formats.mosaic_folder import (
    CRACKS_NAME,
    INDEX_NAME,
    REPORT_NAME,
    STORE_NAME,
    TILE_NAME,
    tile_name,
)
from radar_despeckle.formats.swath_store import VERSION, SwathStore, Tile
from radar_despeckle.formats.vrt import write_vrt
from radar_despeckle.gpr.cracks import Crack
from radar_despeckle.gpr.filter_settings import InspectionSettings
from radar_despeckle.gpr.grey_levels import white_levels
from radar_despeckle.gpr.imaging import Ground
from radar_despeckle.gpr.inspection import Inspection
from radar_despeckle.gpr.report import Report, describe_ground
from radar_despeckle.gpr.ridges import point_type
from radar_despeckle.gpr.swath import Bounds, Swath, Window
from radar_despeckle.pipelines.mosaic_layout import TILE_CELLS, Layout, band_tags, ground_tags

_DRAWING_THREADS, _TILES_A_STEP = 2, 6
_EVERYWHERE = Bounds(-np.inf, -np.inf, np.inf, np.inf)


class Mosaic:
    """Opens the mosaic in `folder`. With `create`, an empty folder awaits `begin`."""

    def __init__(self, folder: Path | str, create: bool = False) -> None:
        self.folder = Path(folder)
        if not (self.folder / STORE_NAME).exists():
            if not create or any(self.folder.glob("*.tif")):
                raise RadarError(f"{folder} is not a mosaic to go on with: it has no {STORE_NAME}")
            self.folder.mkdir(parents=True, exist_ok=True)
        self.store = SwathStore(self.folder / STORE_NAME)
        for abandoned in self.folder.glob(f"{STAGING_PREFIX}*"):  # by a program that was killed
            shutil.rmtree(abandoned, ignore_errors=True)
        self._provisional_tiles: set[Tile] = set()
        self._layout: Layout | None = None
        if saved := self.store.description():
            saved |= {"ground": Ground(**saved["ground"]), "origin": tuple(saved["origin"])}
            self._layout = Layout(**saved)

    def __enter__(self) -> "Mosaic":
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    @property
    def begun(self) -> bool:
        return self._layout is not None

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            raise RadarError(f"nothing has been measured in {self.folder} yet")
        return self._layout

    @cached_property
    def inspection(self) -> Inspection:
        """The filter and the crack finder, as the mosaic was begun with them."""
        layout = self.layout
        values = {name: layout.settings[name] for name in InspectionSettings.model_fields}
        return Inspection(layout.ground, layout.cell, InspectionSettings(**values))

    def begin(self, layout: Layout) -> None:
        self.store.describe(asdict(layout))
        self._layout = layout

    def add(self, swaths: Sequence[Swath], provisional: Sequence[Swath] = ()) -> None:
        """Store swaths. The `provisional` ones stand until the next call replaces them."""
        reached = self._tiles_under(provisional)
        stale = self._tiles_under(swaths) | reached | self._provisional_tiles
        if stale:
            self.store.add(swaths, provisional, stale)
        self._provisional_tiles = reached

    def render(self, window: Window, slices: range | None = None) -> np.ndarray:
        """Slice x row x column of any window, turned or not; NaN where nothing was measured."""
        swaths = self._swaths_near(window)
        return self.inspection.draw(swaths, window, slices or range(self.layout.ground.slices))

    def write_tiles(self) -> Iterator[int]:
        """Bring the stale tiles up to date, a few at each step, and yield how many.

        Swaths may be added between steps.
        """
        stale = self.store.stale_tiles()
        for start in range(0, len(stale), _TILES_A_STEP):
            tiles = stale[start : start + _TILES_A_STEP]
            swaths = [self._swaths_near(self.layout.window(tile)) for tile in tiles]
            with ThreadPoolExecutor(_DRAWING_THREADS) as pool:
                drawn = pool.map(self._write_tile, tiles, swaths)
                for tile, ridge_points in zip(tiles, drawn, strict=True):
                    self.store.mark_fresh(tile, ridge_points)
            yield len(tiles)

    def cracks(self, bounds: Bounds = _EVERYWHERE) -> list[Crack]:
        """The transverse cracks in the tiles that have been written, or in those near `bounds`."""
        if (finder := self.inspection.finder) is None:
            return []
        tiles = Bounds(*np.floor(np.divide(bounds, TILE_CELLS * self.layout.cell)).tolist())
        points = self.store.ridge_points(tiles)
        return finder.cracks(np.frombuffer(points, point_type(self.layout.ground.slices)))

    def tiles(self) -> dict[str, Window]:
        """The tile files by name."""
        found = filter(None, (TILE_NAME.fullmatch(p.name) for p in sorted(self.folder.iterdir())))
        return {name[0]: self.layout.window((int(name[1]), int(name[2]))) for name in found}

    def write_overview(self, report: Report) -> list[str]:
        """Write the index of the tiles, the cracks and the report, and return its sentences."""
        if tiles := self.tiles():
            names = [tags["NAME"] for tags in band_tags(self.layout.ground)]
            write_vrt(self.folder / INDEX_NAME, tiles, map_crs(self.layout.crs), names)
        if (finder := self.inspection.finder) is None:
            return self.write_report(report)
        if obstacle := finder.obstacle(self.store.every(at_most=32)) or self._too_narrow():
            return self.write_report(report, f"Cracks were not looked for: {obstacle}.")
        cracks = self.cracks()
        write_cracks(self.folder / CRACKS_NAME, cracks, self.layout.crs)
        return self.write_report(report, f"Transverse cracks in {CRACKS_NAME}: {len(cracks):,}.")

    def describe(self) -> list[str]:
        layout = self.layout
        return [
            describe_ground(layout.ground),
            f"{layout.ground.slices} slices down to {layout.ground.max_depth:g} m, in cells of "
            f"{layout.cell:g} m, in {layout.crs or 'local coordinates'}.",
        ]

    def write_report(self, report: Report, *more: str) -> list[str]:
        """Save the report with the layout, and return it as sentences."""
        layout, summary = self.layout, [*self.describe(), *report.sentences(), *more]
        record = {"format": VERSION, "summary": summary, **vars(report), **asdict(layout)}
        with atomic_output(self.folder / REPORT_NAME) as draft:
            draft.write_text(json.dumps(record, indent=2) + "\n")
        return summary

    def earlier_reports(self) -> list[list[str]]:
        try:
            record = json.loads((self.folder / REPORT_NAME).read_bytes())
            return [*record["earlier_runs"], record["summary"]]
        except (OSError, ValueError, KeyError):  # the report is only for reading; it may be gone
            return []

    def white_levels(self) -> np.ndarray:
        """For each slice, the envelope to show as white: one scale for the whole mosaic."""
        return white_levels(self.store.every(at_most=32), self.layout.ground.slices)

    def _too_narrow(self) -> str:
        """Why no crack would fit across what was measured, as under one line; else empty."""
        least, cells = self.layout.settings["min_crack_length"], 64
        for swath in self.store.every(at_most=32):
            middle = len(swath.position) // 2
            centre, heading = swath.position[middle - 1 : middle + 1].mean(), swath.heading[middle]
            across = Window.centred(centre, least / cells, 2 * cells, 1, heading)
            if np.isfinite(self.render(across, range(1))).sum() >= cells:
                return ""
        return f"it takes ground measured at least {least:g} m wide"

    def _swaths_near(self, window: Window) -> list[Swath]:
        return list(self.store.within(window.grown(self.inspection.margin).bounds))

    def _write_tile(self, tile: Tile, swaths: list[Swath]) -> bytes:
        """Write or remove a tile's file, and return its ridge points. Leaves the store alone."""
        layout, path = self.layout, self.folder / tile_name(tile)
        window = layout.window(tile)
        image, ridge_points = self.inspection.draw_tile(swaths, window)
        if np.isnan(image[0]).all():
            path.unlink(missing_ok=True)
        else:
            crs, tags = map_crs(layout.crs), ground_tags(layout.ground, layout.settings)
            write_geotiff(path, image, transform_of(window), crs, tags, band_tags(layout.ground))
        return ridge_points

    def _tiles_under(self, swaths: Iterable[Swath]) -> set[Tile]:
        """Tiles that the swaths change, through the filter and the finder too."""
        tiles: set[Tile] = set()
        for swath in swaths:
            margin = self.inspection.margin / TILE_CELLS
            edges = swath.edges() / (TILE_CELLS * self.layout.cell)
            strips = np.hstack([edges[:-1], edges[1:]])
            corners = np.stack([strips.real, strips.imag], axis=1)
            boxes = np.hstack([corners.min(axis=2) - margin, corners.max(axis=2) + margin])
            for west, south, east, north in set(map(tuple, np.floor(boxes).astype(int).tolist())):
                tiles.update(product(range(west, east + 1), range(south, north + 1)))
        return tiles
