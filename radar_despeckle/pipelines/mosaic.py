"""A mosaic on disk: the swaths that were measured, and the GeoTIFF tiles drawn from them."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import STAGING_PREFIX, atomic_output
from radar_despeckle.formats.geojson import write_cracks
from radar_despeckle.formats.geotiff import map_crs, transform_of, write_geotiff, write_vrt
from radar_despeckle.formats.swath_store import VERSION, SwathStore, Tile
from radar_despeckle.gpr.cracks import Crack
from radar_despeckle.gpr.filter_settings import InspectionSettings
from radar_despeckle.gpr.imaging import Focus, Ground
from radar_despeckle.gpr.inspection import Inspection
from radar_despeckle.gpr.report import Report, describe_ground
from radar_despeckle.gpr.ridges import point_type
from radar_despeckle.gpr.swath import Bounds, Swath, Window

STORE_NAME, INDEX_NAME, REPORT_NAME = "swaths.sqlite", "mosaic.vrt", "report.json"
CRACKS_NAME, PICTURES_NAME = "cracks.geojson", "pictures"
TILE_CELLS = 512
_TILE_NAME = re.compile(r"tile_(-?\d+)_(-?\d+)\.tif")
_DRAWING_THREADS, _TILES_A_STEP = 2, 6
_EVERYWHERE = Bounds(-np.inf, -np.inf, np.inf, np.inf)
_CELL_SIZES = (0.009, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 20.0)


@dataclass(frozen=True)
class Layout:
    """What is fixed when a mosaic is begun."""

    crs: str
    """Empty for local coordinates."""
    cell: float
    ground: Ground
    origin: tuple[float, float]
    """Metres east and north of a place near the start, for those who need small numbers."""
    settings: dict[str, Any]

    @classmethod
    def plan(cls, crs: str, focus: Focus, start: complex, settings: dict[str, Any]) -> "Layout":
        cell = settings["cell_size"] or next(c for c in _CELL_SIZES if 5 * c >= focus.step - 1e-9)
        if cell < focus.step / 50:
            raise RadarError(f"cell_size = {cell:g} is too fine for scans {focus.step:g} m apart")
        return cls(crs, cell, focus.ground, (round(start.real), round(start.imag)), settings)

    def window(self, tile: Tile) -> Window:
        side = TILE_CELLS * self.cell
        return Window(complex(tile[0], tile[1] + 1) * side, self.cell, TILE_CELLS, TILE_CELLS)


def ground_tags(ground: Ground, settings: dict[str, Any]) -> dict[str, str]:
    return {
        "GPR_FORMAT": str(VERSION),
        "PERMITTIVITY": f"{ground.permittivity:g}",
        "PERMITTIVITY_ORIGIN": ground.permittivity_origin,
        "FREQUENCY_MHZ": f"{ground.frequency:g}",
        "SETTINGS": json.dumps(settings),
    }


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
        found = filter(None, (_TILE_NAME.fullmatch(p.name) for p in sorted(self.folder.iterdir())))
        return {name[0]: self.layout.window((int(name[1]), int(name[2]))) for name in found}

    def write_overview(self, report: Report) -> list[str]:
        """Write the index of the tiles, the cracks and the report, and return its sentences."""
        if tiles := self.tiles():
            names = [tags["NAME"] for tags in self._band_tags()]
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
        slices = self.layout.ground.slices
        samples = [swath.values.reshape(-1, slices) for swath in self.store.every(at_most=32)]
        if not samples:
            return np.ones(slices)
        values = np.concatenate([sample[:: len(sample) // 2000 | 1] for sample in samples])
        usual, bright = np.quantile(values, [0.5, 0.998], axis=0)
        peak = np.median([sample.max(axis=0) for sample in samples], axis=0)
        # Clutter stays dark where nothing stands out, and small targets do not burn out.
        return np.max([bright, 4 * usual, peak / 2], axis=0).clip(1e-12)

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
        layout, path = self.layout, self.folder / "tile_{}_{}.tif".format(*tile)
        window = layout.window(tile)
        image, ridge_points = self.inspection.draw_tile(swaths, window)
        if np.isnan(image[0]).all():
            path.unlink(missing_ok=True)
        else:
            crs, tags = map_crs(layout.crs), ground_tags(layout.ground, layout.settings)
            write_geotiff(path, image, transform_of(window), crs, tags, self._band_tags())
        return ridge_points

    def _band_tags(self) -> list[dict[str, str]]:
        ground = self.layout.ground
        return [
            {
                "NAME": f"{top:.3f} to {top + ground.thickness:.3f} m",
                "DEPTH": f"{top + ground.thickness / 2:.6g}",
                "THICKNESS": f"{ground.thickness:.6g}",
            }
            for top in np.arange(ground.slices) * ground.thickness
        ]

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


def check_replaceable(folder: Path) -> None:
    """Refuse to replace a folder that holds more than a mosaic, or one that is being written."""
    if folder.exists() and not folder.is_dir():
        raise RadarError(f"{folder} is a file, and a mosaic is a folder")
    ours = (STORE_NAME, INDEX_NAME, STAGING_PREFIX)  # with SQLite's and GDAL's companions
    for name in sorted(path.name for path in folder.glob("*")):
        if not (
            name.startswith(ours)
            or name in (REPORT_NAME, CRACKS_NAME, PICTURES_NAME)
            or _TILE_NAME.match(name)
        ):
            raise RadarError(
                f"{folder} holds {name}, which is no part of a mosaic and would be lost"
            )
    if (folder / STORE_NAME).exists():
        SwathStore(folder / STORE_NAME).close()
    elif any(folder.glob("*")):
        raise RadarError(f"{folder} is not a mosaic: it has no {STORE_NAME}")


def to_grey(slices: np.ndarray, white: np.ndarray) -> np.ndarray:
    """Slices as 8 bits: 0 for no data, and 1 to 255 for nothing up to each slice's `white`."""
    scale = (254 / white).astype(np.float32).reshape(-1, *[1] * (slices.ndim - 1))
    return np.nan_to_num(np.minimum(slices * scale + 1.5, 255), copy=False).astype(np.uint8)
