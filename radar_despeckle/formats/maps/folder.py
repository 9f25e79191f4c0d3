"""The files in a mosaic's folder, and which of them are ours to replace."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radar_despeckle.formats.atomic import atomic_folder, claim_output, files_below
from radar_despeckle.formats.file_record import record_files, record_of, recorded_files
from radar_despeckle.formats.maps.swath_store import SwathStore, Tile

STORE_NAME, INDEX_NAME, REPORT_NAME = "swaths.sqlite", "mosaic.vrt", "report.json"
CRACKS_NAME, PICTURES_NAME, PICTURE_INDEX_NAME = "cracks.geojson", "pictures", "index.csv"
_RECORD = record_of("mosaic")
_PICTURE_NAME = re.compile(r"xy/\d{5,}_\d+\.\d{3}m\.png|[xy]z/\d{5,}_\d{4}\.png")


def tile_name(tile: Tile) -> str:
    return "tile_{}_{}.tif".format(*tile)


def read_report(folder: Path) -> dict[str, Any]:
    """Empty if it is gone, damaged or not ours: a mosaic does not depend on it."""
    try:
        report = dict(json.loads((folder / REPORT_NAME).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    return report if {"format", "summary", "earlier_runs"} <= set(report) else {}


def written_files(folder: Path) -> set[str]:
    """The names that a mosaic's folder records. Its store may know of newer tiles."""
    return recorded_files(folder, _RECORD) or set(_files_of_version_1(folder))


@contextmanager
def updating_files(
    folder: Path, names: Iterable[str], written: set[str], record: str = _RECORD
) -> Iterator[Path]:
    """Yield a draft for these files of the claimed `folder`, where `written` are ours so far."""
    replaced = written.intersection(names)
    with atomic_folder(folder, {record, *replaced}) as draft:
        yield draft
        record_files(draft, {*written - replaced, *files_below(draft)}, record)


@contextmanager
def replacing_mosaic(
    folder: Path, inputs: Iterable[Path] = (), overwrite: bool = True
) -> Iterator[Path]:
    """Yield a draft that takes the place of the mosaic in `folder`, and of nothing else there."""
    with claim_output(folder, inputs, overwrite, folder=True):
        # SQLite would take a journal that was left behind for the new store's.
        earlier = written_files(folder) | {f"{STORE_NAME}-wal", f"{STORE_NAME}-shm"}
        if (folder / STORE_NAME).exists():
            store = SwathStore(folder / STORE_NAME)
            try:
                earlier |= {STORE_NAME, *map(tile_name, store.tiles())}
            finally:
                store.close()
        with atomic_folder(folder, earlier) as draft:
            yield draft
            record_files(draft, files_below(draft), _RECORD)


def _files_of_version_1(folder: Path) -> Iterator[str]:
    """It kept no record, but its report and its pictures' index name what it wrote."""
    if (report := read_report(folder)).get("format") != 1:
        return
    yield from (REPORT_NAME, INDEX_NAME)
    if CRACKS_NAME in str([report["summary"], report["earlier_runs"]]):
        yield CRACKS_NAME
    if not (index := folder / PICTURES_NAME / PICTURE_INDEX_NAME).is_file():
        return
    with index.open(encoding="utf-8", errors="replace", newline="") as file:
        listed = [row[0] for row in csv.reader(file) if row and _PICTURE_NAME.fullmatch(row[0])]
    worlds = [name.removesuffix("png") + "pgw" for name in listed if name.startswith("xy")]
    if listed:
        yield from (f"{PICTURES_NAME}/{name}" for name in (PICTURE_INDEX_NAME, *listed, *worlds))
