"""Float GeoTIFFs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import rasterio
from rasterio.crs import CRS

from radar_despeckle.formats.tiff import open_tiff, tiff_output
from radar_despeckle.gpr.swath import Window

Transform = tuple[float, float, float, float, float, float]
"""GDAL's order: x of the corner, x a column, x a row, y of the corner, y a column, y a row."""

_LOCAL = 'LOCAL_CS["Local coordinates",UNIT["metre",1],AXIS["East",EAST],AXIS["North",NORTH]]'
# Some builds of GDAL lack Zstandard, and all have Deflate.
BY_BAND = {"interleave": "band", "blockxsize": 128, "blockysize": 128, "zlevel": 1}
"""For a section, whose channels are read one at a time."""
BY_CELL = {"interleave": "pixel", "blockxsize": 64, "blockysize": 32, "zlevel": 4, "predictor": 3}
"""For a tile. Its blocks are small, so that those beside the road are left out."""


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
    packing: Mapping[str, object],
    shape: tuple[int, int] | None = None,
    at: tuple[int, int] = (0, 0),
) -> None:
    """Write band x row x column, whole or not at all. Each band's tags hold its `NAME`.

    In a file of a larger `shape`, the bands begin `at` a row and column, and the rest is no data.
    """
    count, rows, columns = bands.shape
    height, width = shape or (rows, columns)
    profile = {
        "driver": "GTiff",
        "count": count,
        "height": height,
        "width": width,
        "dtype": "float32",
        "nodata": np.nan,
        "crs": crs,
        "transform": rasterio.Affine.from_gdal(*transform),
        "bigtiff": "if_safer",
        "tiled": True,
        "sparse_ok": True,
        "compress": "deflate",
        **packing,
    }
    with tiff_output(path) as name, open_tiff(name, "w", **profile) as file:
        file.update_tags(**tags)
        for band, own in enumerate(band_tags, 1):
            file.set_band_description(band, own["NAME"])
            file.update_tags(band, **own)
        file.write(bands, window=((at[0], at[0] + rows), (at[1], at[1] + columns)))
