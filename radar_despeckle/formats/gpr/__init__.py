"""GPR survey files: `read_line` opens one line of any make, and `list_lines` finds a survey's."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import gssi, ids, impulseradar, mala, segy, sensors_software, table
from radar_despeckle.formats.gpr._text import find_beside
from radar_despeckle.formats.text import natural_order
from radar_despeckle.gpr.line import Line

_READERS: dict[str, Callable[[Path], Line]] = {
    ".rd7": mala.read_mala,
    ".rd3": mala.read_mala,
    ".iprb": impulseradar.read_impulseradar,
    ".dzt": gssi.read_gssi,
    ".dt1": sensors_software.read_sensors_software,
    ".dt": ids.read_ids,
    ".sgy": segy.read_segy,
    ".segy": segy.read_segy,
}
_DATA_OF_HEADER = {".rad": (".rd7", ".rd3"), ".iprh": (".iprb",), ".hd": (".dt1",)}
_KNOWN = ", ".join(_READERS)


def read_line(path: Path | str) -> Line:
    """Read a line's header and positions, given its data or header file. Traces stay on disk."""
    path = _data_file(Path(path))
    try:
        line = _READERS[path.suffix.lower()](path)
        return dataclasses.replace(line, **table.positions_beside(path.parent, line))
    except OSError as error:
        raise RadarError(f"cannot read {error.filename or path}: {error.strerror}") from None


def is_survey(path: Path) -> bool:
    """Whether this is a line's file by its name, or a folder that holds one."""
    files = path.iterdir() if path.is_dir() else [path]
    return any(file.suffix.lower() in _READERS | _DATA_OF_HEADER for file in files)


def list_lines(survey: Path | str) -> list[Path]:
    """One data file for each line in a folder, with line 2 before line 10. A file is one line."""
    survey = Path(survey)
    if not survey.is_dir():
        return [_data_file(survey)]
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
    return sorted(lines, key=natural_order)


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
