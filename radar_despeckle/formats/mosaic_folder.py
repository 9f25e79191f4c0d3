"""The files in a mosaic's folder."""

import re
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import STAGING_PREFIX
from radar_despeckle.formats.swath_store import SwathStore, Tile

STORE_NAME, INDEX_NAME, REPORT_NAME = "swaths.sqlite", "mosaic.vrt", "report.json"
CRACKS_NAME, PICTURES_NAME = "cracks.geojson", "pictures"
TILE_NAME = re.compile(r"tile_(-?\d+)_(-?\d+)\.tif")


def tile_name(tile: Tile) -> str:
    return "tile_{}_{}.tif".format(*tile)


def check_replaceable(folder: Path) -> None:
    """Refuse to replace a folder that holds more than a mosaic, or one that is being written."""
    if folder.exists() and not folder.is_dir():
        raise RadarError(f"{folder} is a file, and a mosaic is a folder")
    ours = (STORE_NAME, INDEX_NAME, STAGING_PREFIX)  # with SQLite's and GDAL's companions
    for name in sorted(path.name for path in folder.glob("*")):
        if not (
            name.startswith(ours)
            or name in (REPORT_NAME, CRACKS_NAME, PICTURES_NAME)
            or TILE_NAME.match(name)
        ):
            raise RadarError(
                f"{folder} holds {name}, which is no part of a mosaic and would be lost"
            )
    if (folder / STORE_NAME).exists():
        SwathStore(folder / STORE_NAME).close()
    elif any(folder.glob("*")):
        raise RadarError(f"{folder} is not a mosaic: it has no {STORE_NAME}")
