"""Sensors & Software `.gpz`: a ZIP archive of `.DT1` lines, each named as if it were a folder.

A line is unpacked into a temporary folder, which goes when its traces are no longer in use.
"""

import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.gpr.sensors_software import read_sensors_software
from radar_despeckle.formats.text import natural_order
from radar_despeckle.gpr.line import Line

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 2**32
_UNPACKED = (".dt1", ".hd", ".gps", ".gp2")
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)

_Parts = dict[str, zipfile.ZipInfo]  # a line's files, by suffix


def archive_of(path: Path) -> Path | None:
    """The archive that `path` leads into, if any."""
    return next((p for p in path.parents if p.suffix.lower() == ".gpz" and p.is_file()), None)


def list_members(archive: Path) -> list[Path]:
    with _open(archive) as (_, lines):
        return sorted(lines, key=lambda path: (natural_order(path.parent), natural_order(path)))


def read_only_line(archive: Path) -> Line:
    lines = list_members(archive)
    if len(lines) > 1:
        raise RadarError(f"{archive} holds {len(lines)} lines: name one, such as {lines[0]}")
    return read_member(archive, lines[0])


def read_member(archive: Path, path: Path) -> Line:
    with _open(archive) as (file, lines):
        if path not in lines:
            raise RadarError(f"{archive} holds no line {path.relative_to(archive)}")
        folder = Path(tempfile.mkdtemp(prefix="radar-despeckle-"))
        try:
            for suffix, entry in lines[path].items():
                copy = folder / f"{path.stem}{suffix}"
                with file.open(entry) as packed, copy.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            line = read_sensors_software(folder / f"{path.stem}.dt1")
        except BaseException as error:
            shutil.rmtree(folder)
            if isinstance(error, RadarError):
                error.args = (str(error).replace(str(folder), str(path.parent)),)
            raise
    weakref.finalize(line.traces, shutil.rmtree, folder, ignore_errors=True)
    repeated = sum(other.name == path.name for other in lines) > 1
    name = f"{path.parent.name}_{path.stem}" if repeated else path.stem
    return replace(line, name=name, files=(archive,))


@contextmanager
def _open(archive: Path) -> Iterator[tuple[zipfile.ZipFile, dict[Path, _Parts]]]:
    try:
        status = archive.stat()
        yield _index(archive, (status.st_ino, status.st_mtime_ns, status.st_size))
    except _DAMAGE as error:
        raise RadarError(f"{archive} is damaged or not a GPZ ({one_line(error)})") from None
    except OSError as error:
        raise RadarError(f"cannot unpack {archive}: {error.strerror or error}") from None


@lru_cache(maxsize=1)  # since each of its lines asks for it
def _index(archive: Path, version: object) -> tuple[zipfile.ZipFile, dict[Path, _Parts]]:
    """The open archive and its lines. `zipfile` unpacks no more than an entry states."""
    file = zipfile.ZipFile(archive)
    if len(file.infolist()) > MAX_FILES:
        raise RadarError(f"{archive} is past the limit of {MAX_FILES:,} files")
    parts: dict[str, _Parts] = {}
    lines = {}
    for entry in file.infolist():
        name = PurePosixPath(entry.filename.replace("\\", "/").lstrip("/"))
        suffix = name.suffix.lower()
        if suffix in _UNPACKED and not name.name.startswith("."):
            own = parts.setdefault(str(name.with_suffix("")).lower(), {})
            if suffix in own:
                raise RadarError(f"{archive} holds two files named {name}")
            own[suffix] = entry
            if suffix == ".dt1":
                lines[archive / name] = own
    if not lines:
        raise RadarError(f"{archive} holds no .DT1 lines")
    entries = [entry for own in lines.values() for entry in own.values()]
    remedy = "unzip it, and give the folder of its lines"
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise RadarError(
            f"{archive} unpacks past the limit of {MAX_UNPACKED_BYTES // 2**30} GB: {remedy}"
        )
    if any(entry.compress_type not in _METHODS for entry in entries):
        raise RadarError(f"{archive} is compressed by another method than deflate: {remedy}")
    return file, lines
