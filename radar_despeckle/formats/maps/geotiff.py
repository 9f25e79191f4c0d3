"""Float GeoTIFFs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import rasterio
from rasterio.crs import CRS

from radar_despeckle.formats.tiff import open_tiff, tiff_output
from radar_despeckle.gpr.swath import Window

Transform = tuple[float, float, float, float, float, float]
"""GDAL's order: x of the corner, x a column, x a row, y of the corner, y a column, y a row."""

_LOCAL = 'LOCAL_CS["Local coordinates",UNIT["metre",1],AXIS["East",EAST],AXIS["North",NORTH]]'
# Some builds of GDAL lack Zstandard, and Deflate is too slow for tiles. Echoes hardly compress
# anyway: what saves room is leaving out the blocks where nothing was measured.
_SPARSE = {"blockxsize": 32, "blockysize": 32, "sparse_ok": True}
_DEFLATED = {"blockxsize": 128, "blockysize": 128, "compress": "deflate", "zlevel": 1}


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
    compress: Literal["none", "deflate"] = "none",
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
        "bigtiff": "if_safer",
        **(_DEFLATED if compress == "deflate" else _SPARSE),
    }
    with tiff_output(path) as name, open_tiff(name, "w", **profile) as file:
        file.update_tags(**tags)
        for band, own in enumerate(band_tags, 1):
            file.set_band_description(band, own["NAME"])
            file.update_tags(band, **own)
        file.write(bands)
