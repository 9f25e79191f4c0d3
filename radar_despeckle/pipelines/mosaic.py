"""A mosaic on disk: the swaths that were measured, and the GeoTIFF tiles drawn from them."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import STAGING_PREFIX, atomic_output
from radar_despeckle.formats.geotiff import map_crs, transform_of, write_geotiff, write_vrt
from radar_despeckle.formats.swath_store import VERSION, SwathStore, Tile
from radar_despeckle.gpr.imaging import Focus, Ground
from radar_despeckle.gpr.report import Report, describe_ground
from radar_despeckle.gpr.swath import Swath, Window, render

STORE_NAME, INDEX_NAME, REPORT_NAME = "swaths.sqlite", "mosaic.vrt", "report.json"
PICTURES_NAME = "pictures"
TILE_CELLS = 512
_TILE_NAME = re.compile(r"tile_(-?\d+)_(-?\d+)\.tif")
_CELL_SIZES = (0.009, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 20.0)


class SliceFilter(Protocol):
    """Maps slice x row x column, with NaN for no data, to the same shape."""

    @property
    def reach(self) -> int:
        """How many cells away a cell can still change the result."""

    def __call__(self, slices: np.ndarray, /) -> np.ndarray: ...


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

    def __init__(
        self, folder: Path | str, create: bool = False, slice_filter: SliceFilter | None = None
    ) -> None:
        self.folder, self._filter = Path(folder), slice_filter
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
        slices = slices or range(self.layout.ground.slices)
        reach = self._filter.reach if self._filter else 0
        grown = window.grown(reach)
        image = render(self.store.within(grown.bounds), grown, slices)
        if self._filter is None:
            return image
        return self._filter(image)[:, reach : reach + window.rows, reach : reach + window.columns]

    def write_tiles(self) -> Iterator[tuple[Window, np.ndarray]]:
        """Bring each stale tile's file up to date, yielding what was written as it goes."""
        layout, crs = self.layout, map_crs(self.layout.crs)
        tags = ground_tags(layout.ground, layout.settings)
        for tile in self.store.stale_tiles():
            window, path = layout.window(tile), self.folder / "tile_{}_{}.tif".format(*tile)
            image = self.render(window)
            if measured := not np.isnan(image[0]).all():
                write_geotiff(path, image, transform_of(window), crs, tags, self._band_tags())
            else:
                path.unlink(missing_ok=True)
            self.store.mark_fresh(tile)
            if measured:
                yield window, image

    def tiles(self) -> dict[str, Window]:
        """The tile files by name."""
        found = filter(None, (_TILE_NAME.fullmatch(p.name) for p in sorted(self.folder.iterdir())))
        return {name[0]: self.layout.window((int(name[1]), int(name[2]))) for name in found}

    def write_index(self) -> None:
        if tiles := self.tiles():
            names = [tags["NAME"] for tags in self._band_tags()]
            write_vrt(self.folder / INDEX_NAME, tiles, map_crs(self.layout.crs), names)

    def describe(self) -> list[str]:
        layout = self.layout
        return [
            describe_ground(layout.ground),
            f"{layout.ground.slices} slices down to {layout.ground.max_depth:g} m, in cells of "
            f"{layout.cell:g} m, in {layout.crs or 'local coordinates'}.",
        ]

    def write_report(self, report: Report) -> list[str]:
        """Save the report with the layout, and return it as sentences."""
        layout, summary = self.layout, [*self.describe(), *report.sentences()]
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
        """Tiles that the swaths change, through the filter's reach too."""
        tiles: set[Tile] = set()
        for swath in swaths:
            margin = (self._filter.reach if self._filter else 0) / TILE_CELLS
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
            name.startswith(ours) or name in (REPORT_NAME, PICTURES_NAME) or _TILE_NAME.match(name)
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
