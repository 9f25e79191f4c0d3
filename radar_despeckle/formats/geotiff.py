"""Float GeoTIFFs."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.gpr.swath import Window

Transform = tuple[float, float, float, float, float, float]
"""GDAL's order: x of the corner, x a column, x a row, y of the corner, y a column, y a row."""

MAX_VALUES = 2**29
_SUFFIXES = (".tif", ".tiff")
_LOCAL = 'LOCAL_CS["Local coordinates",UNIT["metre",1],AXIS["East",EAST],AXIS["North",NORTH]]'


def transform_of(window: Window) -> Transform:
    right, corner = window.cell * np.exp(1j * window.angle), window.corner
    return corner.real, right.real, right.imag, corner.imag, right.imag, -right.real


def map_crs(name: str) -> CRS:
    """The named coordinate system, or with no name a local one in metres."""
    return CRS.from_user_input(name or _LOCAL)


def write_geotiff(
    path: Path,
    bands: np.ndarray,
    transform: Transform,
    crs: CRS | None,
    tags: Mapping[str, str],
    band_tags: Sequence[Mapping[str, str]],
    compress: str = "zstd",
) -> None:
    """Write band x row x column, whole or not at all. Each band's tags hold its `NAME`."""
    profile = {
        "driver": "GTiff",
        "count": bands.shape[0],
        "height": bands.shape[1],
        "width": bands.shape[2],
        "dtype": "float32",
        "nodata": np.nan,
        "crs": crs,
        "transform": rasterio.Affine.from_gdal(*transform),
        "interleave": "band",
        "tiled": True,
        "blockxsize": 128,
        "blockysize": 128,
        "compress": compress,
        "zstd_level" if compress == "zstd" else "zlevel": 1,
        "bigtiff": "if_safer",
    }
    with _writing(path, profile) as file:
        file.update_tags(**tags)
        for band, own in enumerate(band_tags, 1):
            file.set_band_description(band, own["NAME"])
            file.update_tags(band, **own)
        file.write(bands)


def is_map(path: Path) -> bool:
    """Whether it is a TIFF with a place or a no-data value, which a plain image would lose."""
    if path.suffix.lower() not in _SUFFIXES:
        return False
    try:
        with _unplaced_is_fine(), rasterio.open(path, driver="GTiff") as file:
            return bool(not file.transform.is_identity or file.gcps[0] or file.nodata is not None)
    except RasterioError:
        return False


def rewrite_bands(
    source: Path, output: Path, change: Callable[[np.ndarray, float | None], np.ndarray]
) -> None:
    """Copy a GeoTIFF, passing each band and the no-data value through `change`."""
    if output.suffix.lower() not in _SUFFIXES:
        raise RadarError(f"{source} would lose its place on the map as {output}; use .tif")
    with _unplaced_is_fine(), rasterio.open(source, driver="GTiff") as old:
        if old.count * old.height * old.width > MAX_VALUES:
            raise RadarError(f"{source} is past the limit of {MAX_VALUES:,} values")
        layout = {"compress": "deflate", "interleave": "band", "bigtiff": "if_safer"}
        with _writing(output, {**old.meta, **layout}) as new:
            new.update_tags(**old.tags())
            for name in ("descriptions", "scales", "offsets", "units"):
                setattr(new, name, getattr(old, name))
            if old.gcps[0]:
                new.gcps = old.gcps
            for band in old.indexes:
                new.update_tags(band, **old.tags(band))
                try:
                    values = old.read(band)
                except RasterioError:
                    raise RadarError(f"cannot read {source}: it is damaged or cut short") from None
                new.write(change(values, old.nodata), band)


@contextmanager
def _writing(path: Path, profile: dict[str, Any]) -> Iterator[Any]:
    """GDAL only logs a write that fails while closing, as on a full disk, so Python writes."""
    try:
        with rasterio.MemoryFile() as memory:
            with nullcontext() if profile["crs"] else _unplaced_is_fine():
                file = memory.open(**profile)
            with file:
                yield file
            with atomic_output(path) as draft:
                draft.write_bytes(memory.getbuffer())
    except RasterioError as error:
        raise RadarError(f"cannot write {path}: {error}") from None


@contextmanager
def _unplaced_is_fine() -> Iterator[None]:
    """Not safe between threads, so tiles, which always have a place, do without."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        yield
