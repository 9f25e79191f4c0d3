"""The names of the files that we wrote into a folder: the only ones that we may delete there."""

import json
from collections.abc import Iterable
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output

RECORD_NAME, FORMAT_VERSION = ".written.json", 1


def recorded_files(folder: Path) -> set[str]:
    """Names below `folder`. There are none if it has no record."""
    path = folder / RECORD_NAME
    if not path.exists():
        return set()
    try:
        record = json.loads(path.read_bytes())
        version, names = record["format_version"], set(map(str, record["files"]))
    except (ValueError, TypeError, KeyError):
        raise RadarError(f"{path} is damaged: delete it, or name another output") from None
    if version != FORMAT_VERSION:
        raise RadarError(f"{path} has format version {version}, and we read {FORMAT_VERSION}")
    return names


def record_files(folder: Path, names: Iterable[str]) -> None:
    """Replace the record. It lists itself, so that `atomic_folder` takes it for ours."""
    record = {"format_version": FORMAT_VERSION, "files": sorted({*names, RECORD_NAME})}
    with atomic_output(folder / RECORD_NAME) as draft:
        draft.write_text(json.dumps(record, indent=0))
