"""A mosaic's focused swaths in SQLite, from which any tile can be drawn again.

Each change is one transaction, so a killed program leaves the state after its last whole change.
"""

import errno
import json
import math
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import naming_full_disk
from radar_despeckle.formats.maps.envelopes import pack_envelope, unpack_envelope
from radar_despeckle.gpr.swath import Bounds, Swath

VERSION = 4
"""Earlier ones have the same tables, with envelopes that are not packed. Version 2's ground says
nothing of the antennas, and version 1's description also lacks `geometry` and `policy`."""
Tile = tuple[int, int]

_SCHEMA = f"""
BEGIN;
CREATE TABLE description (json TEXT NOT NULL);
CREATE TABLE swaths (
    id INTEGER PRIMARY KEY, provisional INTEGER NOT NULL, slices INTEGER NOT NULL,
    column_step REAL NOT NULL, half_width REAL NOT NULL,
    position BLOB NOT NULL, heading BLOB NOT NULL, envelope BLOB NOT NULL
);
CREATE INDEX provisional_swaths ON swaths (id) WHERE provisional;
CREATE VIRTUAL TABLE extents USING rtree (id, west, east, south, north);
CREATE TABLE stale_tiles (east INTEGER, north INTEGER, PRIMARY KEY (east, north)) WITHOUT ROWID;
CREATE TABLE ridges (east INTEGER, north INTEGER, points BLOB NOT NULL, PRIMARY KEY (east, north));
PRAGMA user_version = {VERSION};
COMMIT;
"""
_WRITING = """
PRAGMA page_size = 32768; PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE; COMMIT;
"""
_FIELDS = "position, heading, envelope, slices, column_step, half_width"
_SWATHS_KEPT = 16
_CAUSES = {
    "database is locked": "another program has it open",
    "disk I/O error": "the disk is full, past a quota or failing",
}


class SwathStore:
    """Has one writer, or any number of readers."""

    def __init__(self, path: Path, write: bool = False) -> None:
        self._path = path
        # Neighbouring tiles ask for the same swaths.
        self._swath = lru_cache(_SWATHS_KEPT)(self._read_swath)
        with self._explained():
            uri = f"{path.absolute().as_uri()}?{'mode=rwc' if write else _reading_mode(path)}"
            self._db = sqlite3.connect(uri, timeout=1.0, check_same_thread=False, uri=True)
        try:
            with self._explained():
                self._db.executescript(_WRITING if write else "PRAGMA query_only = ON;")
                (version,) = self._db.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise RadarError(f"{path} is from a later release (format {version})")
                if version == 0 and not write:  # its writer ended before it had any table
                    self._db.close()
                    self._db = sqlite3.connect(":memory:", check_same_thread=False)
                if version == 0:
                    self._db.executescript(_SCHEMA)
                if write:  # nothing will replace an earlier writer's provisional swaths now
                    with self._db:
                        self._db.execute("UPDATE swaths SET provisional = 0 WHERE provisional")
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._swath.cache_clear()
        self._db.close()

    def description(self) -> dict[str, Any] | None:
        rows = list(self._rows("SELECT json FROM description"))
        return json.loads(rows[0][0]) if rows else None

    def describe(self, description: dict[str, Any]) -> None:
        with self._explained(), self._db:
            self._db.execute("INSERT INTO description VALUES (?)", [json.dumps(description)])

    def add(self, swaths: Iterable[Swath], provisional: Iterable[Swath], stale: set[Tile]) -> None:
        """Add swaths, replace the provisional ones, and note which tiles that makes stale."""
        self._swath.cache_clear()  # the numbers of provisional swaths are used again
        with self._explained(), self._db as db:
            db.execute("DELETE FROM extents WHERE id IN (SELECT id FROM swaths WHERE provisional)")
            db.execute("DELETE FROM swaths WHERE provisional")
            db.execute(f"PRAGMA user_version = {VERSION}")  # earlier releases cannot unpack these
            for flag, group in enumerate((swaths, provisional)):
                for swath in group:
                    row = db.execute(
                        f"INSERT INTO swaths (provisional, {_FIELDS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
                        (flag, *_encode(swath)),
                    )
                    db.execute(
                        "INSERT INTO extents (id, west, south, east, north) VALUES (?, ?, ?, ?, ?)",
                        (row.lastrowid, *Bounds.around(swath.edges())),
                    )
            db.executemany("INSERT OR IGNORE INTO stale_tiles VALUES (?, ?)", stale)

    def within(self, bounds: Bounds) -> Iterator[Swath]:
        """The swaths that may reach into `bounds`, in the order they were recorded."""
        near = "SELECT id FROM extents WHERE east >= ? AND north >= ? AND west <= ? AND south <= ?"
        return (self._swath(number) for (number,) in sorted(self._rows(near, *bounds)))

    def every(self, at_most: int | None = None) -> Iterator[Swath]:
        """All the swaths in the order they were recorded, or so many spread evenly among them."""
        numbers = [number for (number,) in sorted(self._rows("SELECT id FROM extents"))]
        stride = max(math.ceil(len(numbers) / at_most), 1) if at_most else 1
        return map(self._read_swath, numbers[::stride])

    def tiles(self) -> list[Tile]:
        """Every tile that may have a file: each is noted here before it is drawn."""
        query = "SELECT east, north FROM ridges UNION SELECT east, north FROM stale_tiles"
        return list(self._rows(query))

    def stale_tiles(self) -> list[Tile]:
        return list(self._rows("SELECT east, north FROM stale_tiles"))

    def mark_fresh(self, tile: Tile, ridge_points: bytes) -> None:
        """Note that a tile was drawn, and replace what the crack finder saw in it."""
        with self._explained(), self._db as db:
            db.execute("DELETE FROM stale_tiles WHERE east = ? AND north = ?", tile)
            db.execute("REPLACE INTO ridges VALUES (?, ?, ?)", (*tile, ridge_points))

    def ridge_points(self, tiles: Bounds) -> bytes:
        """Those of the tiles whose numbers lie within these."""
        near = "east >= ? AND north >= ? AND east <= ? AND north <= ?"
        rows = self._rows(f"SELECT points FROM ridges WHERE {near} ORDER BY east, north", *tiles)
        return b"".join(points for (points,) in rows)

    def _read_swath(self, number: int) -> Swath:
        (row,) = self._rows(f"SELECT {_FIELDS} FROM swaths WHERE id = ?", number)
        try:
            return _decode(*row)
        except ValueError:
            raise RadarError(f"cannot use {self._path}: swath {number} is damaged") from None

    def _rows(self, query: str, *values: float) -> Iterator[Any]:
        with self._explained():
            yield from self._db.execute(query, values)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if "disk is full" in str(error):
                with naming_full_disk(self._path):
                    raise OSError(errno.ENOSPC, str(error)) from None
            cause = _CAUSES.get(str(error), error)
            raise RadarError(f"cannot use {self._path}: {cause}") from None


def _reading_mode(path: Path) -> str:
    """A reader of a write-ahead log makes files beside it, and only `rw` clears them again."""
    room = shutil.disk_usage(path.parent).free > 2**20
    if room and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        return "mode=rw"
    return "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"


def _encode(swath: Swath) -> tuple[Any, ...]:
    return (
        swath.position.astype("<c16").tobytes(),
        swath.heading.astype("<f8").tobytes(),
        pack_envelope(swath.values),
        swath.values.shape[2],
        swath.column_step,
        swath.half_width,
    )


def _decode(
    position: bytes, heading: bytes, envelope: bytes, slices: int, step: float, half_width: float
) -> Swath:
    places = np.frombuffer(position, "<c16")
    values = unpack_envelope(envelope, len(places), slices)
    return Swath(places, np.frombuffer(heading, "<f8"), values, step, half_width)
