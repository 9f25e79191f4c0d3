"""GPR survey files: `read_survey` opens a folder's lines of any make, and `read_line` one."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import (
    gpz,
    gssi,
    ids,
    impulseradar,
    mala,
    segy,
    sensors_software,
    table,
)
from radar_despeckle.formats.gpr._text import find_beside, shared_stem
from radar_despeckle.formats.gpr._traces import NotAProfileError
from radar_despeckle.formats.text import natural_order
from radar_despeckle.gpr.antenna_choice import choose_antenna
from radar_despeckle.gpr.line import Line

_READERS: dict[str, Callable[[Path], Line | list[Line]]] = {
    ".rd7": mala.read_mala,
    ".rd3": mala.read_mala,
    ".iprb": impulseradar.read_impulseradar,
    ".dzt": gssi.read_gssi,
    ".dt1": sensors_software.read_sensors_software,
    ".gpz": gpz.read_only_line,
    ".dt": ids.read_ids,
    ".sgy": segy.read_segy,
    ".segy": segy.read_segy,
}
_DATA_OF_HEADER = {".rad": (".rd7", ".rd3"), ".iprh": (".iprb",), ".hd": (".dt1",)}
_KNOWN = ", ".join(_READERS)


def read_line(path: Path | str, antenna: float = 0) -> Line:
    """Read a line's header and positions, given its data or header file. Traces stay on disk.

    `antenna` chooses among several in one file, as the setting of that name does.
    """
    return choose_antenna(_read_antennas(Path(path)), antenna)[0]


def read_survey(survey: Path | str) -> list[Line]:
    """The profiles of every antenna in a folder or file. Their notes name what is no profile."""
    lines, soundings = [], []
    for path in list_lines(survey):
        try:
            lines += _read_antennas(path)
        except NotAProfileError as error:
            soundings.append((path, error))
    if not lines:
        raise soundings[0][1]
    notes = [f"{path.name} is left out: {error.evidence}." for path, error in soundings]
    return [line.noting(*notes) for line in lines]


def _read_antennas(path: Path) -> list[Line]:
    try:
        if archive := gpz.archive_of(path):
            path, found = archive, gpz.read_member(archive, path)
            return [_with_table(path, found)]
        path = _data_file(path)
        lines = _READERS[path.suffix.lower()](path)
        return [_with_table(path, line) for line in (lines if isinstance(lines, list) else [lines])]
    except OSError as error:
        raise RadarError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _with_table(path: Path, line: Line) -> Line:
    fields = table.positions_beside(path.parent, line)
    if "files" not in fields and line.name == path.stem != shared_stem(path):
        shared = dataclasses.replace(line, name=shared_stem(path))
        if "files" in (others := table.positions_beside(path.parent, shared)):
            fields = others
    return dataclasses.replace(line, **fields)


def is_survey(path: Path) -> bool:
    """Whether this is a line's file by its name, or a folder that holds one."""
    files = path.iterdir() if path.is_dir() else [path]
    return any(file.suffix.lower() in _READERS | _DATA_OF_HEADER for file in files)


def list_lines(survey: Path | str) -> list[Path]:
    """One data file for each line in a folder, with line 2 before line 10. A file is one line.

    The lines in a `.gpz` are named as if it were a folder.
    """
    survey = Path(survey)
    if gpz.archive_of(survey):
        return [survey]
    if not survey.is_dir():
        return _lines_in(_data_file(survey))
    lines = set()
    for path in survey.iterdir():
        suffix = path.suffix.lower()
        if path.name.startswith(".") or path.is_dir() or suffix not in _READERS | _DATA_OF_HEADER:
            continue
        path = _data_file(path)  # a header whose data is gone is a lost line: say so
        if path.suffix.lower() == ".rd3":  # MALA can save both; the .rd7 has more bits
            path = find_beside(path, ".rd7") or path
        elif path.suffix.lower() == ".iprb":
            path = impulseradar.channel_files(path)[0]
        lines.add(path)
    if not lines:
        raise RadarError(f"{survey} holds no GPR lines ({_KNOWN}); subfolders are not searched")
    return [line for path in sorted(lines, key=natural_order) for line in _lines_in(path)]


def _lines_in(path: Path) -> list[Path]:
    return gpz.list_members(path) if path.suffix.lower() == ".gpz" else [path]


def _data_file(path: Path) -> Path:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise RadarError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if suffix in _READERS:
        return path
    if suffix not in _DATA_OF_HEADER:
        raise RadarError(f"{path} is not a GPR line ({_KNOWN})")
    data = find_beside(path, *_DATA_OF_HEADER[suffix])
    if data is None:
        raise RadarError(f"{path} has no {' or '.join(_DATA_OF_HEADER[suffix])} file beside it")
    return data
