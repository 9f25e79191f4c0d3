"""The names of the files that we wrote into a folder: the only ones that we may delete there."""

import json
from collections.abc import Iterable
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output

FORMAT_VERSION = 1


def record_of(job: str) -> str:
    """A record's name for one job, so that jobs which share a folder keep each other's files."""
    return f".written-{job}.json"


def earlier_files(folder: Path, job: str, inputs: Iterable[Path]) -> list[str]:
    """What is left in `folder` of this job's earlier output, unless it is now among the inputs."""
    kept = {path.resolve() for path in inputs}
    names = sorted(recorded_files(folder, record_of(job)) - {record_of(job)})
    return [n for n in names if (folder / n).is_file() and (folder / n).resolve() not in kept]


def recorded_files(folder: Path, record_name: str) -> set[str]:
    """Names below `folder`. There are none if it has no record."""
    path = folder / record_name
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


def record_files(folder: Path, names: Iterable[str], record_name: str) -> None:
    """Replace the record. It lists itself, so that `atomic_folder` takes it for ours."""
    record = {"format_version": FORMAT_VERSION, "files": sorted({*names, record_name})}
    with atomic_output(folder / record_name) as draft:
        draft.write_text(json.dumps(record, indent=0))
