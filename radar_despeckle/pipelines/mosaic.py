"""A mosaic on disk: the swaths that were measured, and the GeoTIFF tiles drawn from them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.maps.folder import (
    CRACKS_NAME,
    INDEX_NAME,
    REPORT_NAME,
    STORE_NAME,
    read_report,
    tile_name,
    updating_files,
    written_files,
)
from radar_despeckle.formats.maps.geojson import write_cracks
from radar_despeckle.formats.maps.geotiff import BY_CELL, map_crs, transform_of, write_geotiff
from radar_despeckle.formats.maps.layout import TILE_CELLS, Layout, band_tags, ground_tags
from radar_despeckle.formats.maps.rounding import rounded
from radar_despeckle.formats.maps.swath_store import VERSION, SwathStore, Tile
from radar_despeckle.formats.maps.vrt import write_vrt
from radar_despeckle.gpr.cracks.finder import Crack
from radar_despeckle.gpr.cracks.ridges import point_type
from radar_despeckle.gpr.mapping.grey_levels import white_levels
from radar_despeckle.gpr.mapping.inspection import Inspection
from radar_despeckle.gpr.mapping.report import Report, describe_ground
from radar_despeckle.gpr.median_filter.policy import load_table, table_from_text, table_to_text
from radar_despeckle.gpr.settings import InspectionSettings
from radar_despeckle.gpr.swath import Bounds, Swath, Window
from radar_despeckle.gpr.threads import in_parallel

_EVERYWHERE = Bounds(-np.inf, -np.inf, np.inf, np.inf)


class Mosaic:
    """Opens the mosaic in `folder` for reading, as any number of programs may at once.

    With `create` it is the one writer, and an empty folder awaits `begin`.
    """

    def __init__(self, folder: Path | str, create: bool = False) -> None:
        self.folder = Path(folder)
        with ExitStack() as stack:
            if create:
                stack.enter_context(claim_output(self.folder, folder=True))
            new = not (self.folder / STORE_NAME).exists()
            if new and (not create or any(self.folder.glob("*.tif"))):
                raise RadarError(f"{folder} is not a mosaic to go on with: it has no {STORE_NAME}")
            self.store = SwathStore(self.folder / STORE_NAME, write=create)
            stack.callback(self.store.close)
            saved = self.store.description() or {}
            self._stored_policy: str | None = saved.pop("policy", None)
            self._layout = Layout.from_json(saved) if saved else None
            self._open = stack.pop_all()
        self._provisional_tiles: set[Tile] = set()

    def __enter__(self) -> "Mosaic":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    @property
    def begun(self) -> bool:
        return self._layout is not None

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            raise RadarError(f"nothing has been measured in {self.folder} yet")
        return self._layout

    @cached_property
    def policy(self) -> np.ndarray | None:
        """The median filter's table, if it is on. Version 1 stored only the name of its file."""
        if self._stored_policy:
            return table_from_text(self._stored_policy)
        return _named_policy(self.layout)

    @cached_property
    def inspection(self) -> Inspection:
        """The filter and the crack finder, as the mosaic was begun with them."""
        layout = self.layout
        return Inspection(layout.ground, layout.cell, layout.saved(InspectionSettings), self.policy)

    def begin(self, layout: Layout) -> None:
        """The policy is stored too, since its file may be moved or trained again."""
        table = _named_policy(layout)
        policy = None if table is None else table_to_text(table)
        self.store.describe({**asdict(layout), "policy": policy})
        self._layout, self._stored_policy = layout, policy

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

    def write_tiles(self, at_a_time: int = 24) -> Iterator[int]:
        """Bring the stale tiles up to date, a few at each step, and yield how many.

        Swaths may be added between steps.
        """
        stale = self.store.stale_tiles()
        for start in range(0, len(stale), at_a_time):
            tiles = stale[start : start + at_a_time]
            swaths = (self._swaths_near(self.layout.window(tile)) for tile in tiles)
            drawn = in_parallel(self._write_tile, tiles, swaths)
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

    def crack_obstacle(self) -> str:
        """Why cracks are not looked for; empty if they are."""
        if (finder := self.inspection.finder) is None:
            return "find_cracks is off"
        return finder.obstacle(self.store.every(at_most=32)) or self._too_narrow()

    def tiles(self) -> dict[str, Window]:
        """The tile files by name."""
        names = {tile_name(tile): tile for tile in self.store.tiles()}
        present = sorted(name for name in names if (self.folder / name).exists())
        return {name: self.layout.window(names[name]) for name in present}

    def write_overview(self, report: Report) -> list[str]:
        """Write the index of the tiles, the cracks and the report, and return its sentences."""
        overview = INDEX_NAME, CRACKS_NAME, REPORT_NAME
        with updating_files(self.folder, overview, self._written()) as draft:
            if tiles := self.tiles():
                names = [tags["NAME"] for tags in band_tags(self.layout.ground)]
                write_vrt(draft / INDEX_NAME, tiles, map_crs(self.layout.crs), names)
            return self._write_report(draft, report, self._write_cracks(draft))

    def describe(self) -> list[str]:
        layout = self.layout
        return [
            describe_ground(layout.ground),
            f"{layout.ground.slices} slices down to {layout.ground.max_depth:g} m, in cells of "
            f"{layout.cell:g} m, in {layout.crs or 'local coordinates'}.",
        ]

    def write_report(self, report: Report) -> None:
        with updating_files(self.folder, [REPORT_NAME], self._written()) as draft:
            self._write_report(draft, report, [])

    def earlier_reports(self) -> list[list[str]]:
        record = read_report(self.folder)
        return [*record["earlier_runs"], record["summary"]] if record else []

    def white_levels(self) -> np.ndarray:
        """For each slice, the envelope to show as white: one scale for the whole mosaic."""
        return white_levels(self.store.every(at_most=32), self.layout.ground.slices)

    def _written(self) -> set[str]:
        return {*written_files(self.folder), STORE_NAME, *map(tile_name, self.store.tiles())}

    def _write_cracks(self, draft: Path) -> list[str]:
        """Returns what the report says of them."""
        if self.inspection.finder is None:
            return []
        if obstacle := self.crack_obstacle():
            return [f"Cracks were not looked for: {obstacle}."]
        cracks = self.cracks()
        write_cracks(draft / CRACKS_NAME, cracks, self.layout.crs)
        return [f"Transverse cracks in {CRACKS_NAME}: {len(cracks):,}."]

    def _write_report(self, draft: Path, report: Report, more: list[str]) -> list[str]:
        """Save the report with the layout, and return it as sentences."""
        summary = [*self.describe(), *report.sentences(), *more]
        record = {"format": VERSION, "summary": summary, **vars(report), **asdict(self.layout)}
        (draft / REPORT_NAME).write_text(json.dumps(record, indent=2) + "\n")
        return summary

    def _too_narrow(self) -> str:
        """Why no crack would fit across what was measured, as under one line; else empty."""
        least, cells = self.layout.saved(InspectionSettings).cracks.min_crack_length, 64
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
        image, part, ridge_points = self.inspection.draw_tile(swaths, window)
        if np.isnan(image[0]).all():
            path.unlink(missing_ok=True)
        else:
            write_geotiff(
                path,
                rounded(image),
                transform_of(window),
                map_crs(layout.crs),
                ground_tags(layout.ground, layout.settings),
                band_tags(layout.ground),
                BY_CELL,
                (window.rows, window.columns),
                window.offset_of(part),
            )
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


def _named_policy(layout: Layout) -> np.ndarray | None:
    settings = layout.saved(InspectionSettings)
    return load_table(settings.median_policy) if settings.median_filter else None
