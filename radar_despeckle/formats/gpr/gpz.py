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
from pathlib import Path, PurePosixPath

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.gpr.sensors_software import read_sensors_software
from radar_despeckle.formats.text import natural_order
from radar_despeckle.gpr.line import Line

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 2**32
_UNPACKED = (".dt1", ".hd", ".gps", ".gp2")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)


def archive_of(path: Path) -> Path | None:
    """The archive that `path` leads into, if any."""
    return next((p for p in path.parents if p.suffix.lower() == ".gpz" and p.is_file()), None)


def list_members(archive: Path) -> list[Path]:
    with _open(archive) as (_, members):
        lines = [path for path in members if path.suffix.lower() == ".dt1"]
    if not lines:
        raise RadarError(f"{archive} holds no .DT1 lines")
    return sorted(lines, key=lambda path: (natural_order(path.parent), natural_order(path)))


def read_only_line(archive: Path) -> Line:
    lines = list_members(archive)
    if len(lines) > 1:
        raise RadarError(f"{archive} holds {len(lines)} lines: name one, such as {lines[0]}")
    return read_member(archive, lines[0])


def read_member(archive: Path, path: Path) -> Line:
    with _open(archive) as (file, members):
        if path not in members or path.suffix.lower() != ".dt1":
            raise RadarError(f"{archive} holds no line {path.relative_to(archive)}")
        folder = Path(tempfile.mkdtemp(prefix="radar-despeckle-"))
        try:
            for member, entry in members.items():
                if member.parent == path.parent and member.stem.lower() == path.stem.lower():
                    copy = folder / f"{path.stem}{member.suffix.lower()}"
                    with file.open(entry) as packed, copy.open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
            line = read_sensors_software(folder / f"{path.stem}.dt1")
        except BaseException as error:
            shutil.rmtree(folder)
            if isinstance(error, RadarError):
                error.args = (str(error).replace(str(folder), str(path.parent)),)
            raise
    weakref.finalize(line.traces, shutil.rmtree, folder, ignore_errors=True)
    namesakes = {member.parent for member in members if member.stem == path.stem}
    name = f"{path.parent.name}_{path.stem}" if len(namesakes) > 1 else path.stem
    return replace(line, name=name, files=(archive,))


@contextmanager
def _open(archive: Path) -> Iterator[tuple[zipfile.ZipFile, dict[Path, zipfile.ZipInfo]]]:
    """The archive and the files of its lines. `zipfile` unpacks no more than an entry states."""
    try:
        with zipfile.ZipFile(archive) as file:
            if len(file.infolist()) > MAX_FILES:
                raise RadarError(f"{archive} is past the limit of {MAX_FILES:,} files")
            members = {}
            for entry in file.infolist():
                name = PurePosixPath(entry.filename.replace("\\", "/").lstrip("/"))
                if name.suffix.lower() in _UNPACKED and not name.name.startswith("."):
                    members[archive / name] = entry
            if sum(entry.file_size for entry in members.values()) > MAX_UNPACKED_BYTES:
                raise RadarError(
                    f"{archive} unpacks past the limit of {MAX_UNPACKED_BYTES // 2**30} GB: "
                    "unzip it, and give the folder of its lines"
                )
            yield file, members
    except _DAMAGE as error:
        raise RadarError(f"{archive} is damaged or not a GPZ ({one_line(error)})") from None
    except OSError as error:
        raise RadarError(f"cannot unpack {archive}: {error.strerror or error}") from None
