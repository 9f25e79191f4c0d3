"""Cracks as GeoJSON: a line for each, in WGS 84 as RFC 7946 asks."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyproj

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.formats.maps.geotiff import map_crs
from radar_despeckle.gpr.cracks.finder import Crack

FORMAT_VERSION = 1


def write_cracks(path: Path, cracks: Sequence[Crack], crs: str) -> None:
    """`crs` is the mosaic's. Without one the lines stay in local metres, and the file says so."""
    collection: dict[str, Any] = {
        "type": "FeatureCollection",
        "name": "cracks",
        "format_version": FORMAT_VERSION,
        "east_north_crs": crs or None,
    }
    to_degrees = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True) if crs else None
    if not crs:  # GDAL and QGIS read this older member, and would otherwise assume degrees
        collection["crs"] = {"type": "name", "properties": {"name": map_crs("").to_wkt()}}
    collection["features"] = [
        _feature(number, crack, to_degrees) for number, crack in enumerate(cracks, 1)
    ]
    with atomic_output(path) as draft:
        draft.write_text(json.dumps(collection, allow_nan=False) + "\n", encoding="utf-8")


def _feature(number: int, crack: Crack, to_degrees: pyproj.Transformer | None) -> dict[str, Any]:
    points = np.append(crack.course, crack.position)
    places = np.column_stack([points.real, points.imag]).round(3)
    if to_degrees:
        places = np.column_stack(to_degrees.transform(points.real, points.imag)).round(8)
    *line, middle = places.tolist()
    measures = {
        "east": crack.position.real,
        "north": crack.position.imag,
        "depth": crack.depth,
        "bottom": crack.bottom,
        "length": crack.length,
        "confidence": crack.confidence,
    }
    properties = {name: round(value, 3) for name, value in measures.items()}
    if to_degrees:
        properties |= {"longitude": middle[0], "latitude": middle[1]}
    return {
        "type": "Feature",
        "id": number,
        "geometry": {"type": "LineString", "coordinates": line},
        "properties": properties,
    }
