"""Which files make up a bag. A recorder that is killed leaves no metadata.yaml to list them."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.text import natural_order

log = logging.getLogger(__name__)

METADATA, ZSTD = "metadata.yaml", ".zstd"
URI_SYNTAX = re.compile(r"[?#]|%[0-9a-fA-F]{2}")  # rosbags hands SQLite a path as a bare URI
_STORAGE = re.compile(r"([^.].*?)(?:_(\d+))?(\.bag|\.db3|\.mcap)(\.zstd)?", re.IGNORECASE)


def listed_parts(folder: Path) -> list[str]:
    """The files that a bag's metadata lists, if it can be read."""
    try:
        about = YAML(typ="safe").load(folder / METADATA)["rosbag2_bagfile_information"]
        # Old bags put their folder's name first.
        return [Path(name).name for name in about["relative_file_paths"]]
    except (YAMLError, LookupError, TypeError):
        return []


def bag_parts(path: Path) -> list[Path]:
    """What to read, in order: a folder with metadata.yaml, or storage files. Empty if no bag."""
    if (path / METADATA).is_file():
        # rosbags would unpack all of a compressed bag, each time that it is opened.
        listed = [path / name for name in listed_parts(path)]
        packed = listed and all(part.suffix == ZSTD and part.is_file() for part in listed)
        return listed if packed else [path]
    if not path.is_dir():
        return [path] if _STORAGE.fullmatch(f"_{path.name}") else []
    files = storage_files(path)
    if files and not are_one_bag(files):
        raise RadarError(
            f"{path} holds several bags, such as {files[0].name}: name the one to read"
        )
    numbers = [int(part[2] or 0) for part in _parsed(files)]
    if numbers and numbers[-1] - numbers[0] >= len(numbers):
        log.warning("%s lacks some of its parts %d to %d", path, numbers[0], numbers[-1])
    return files


def storage_files(folder: Path) -> list[Path]:
    found = {path for path in folder.iterdir() if _STORAGE.fullmatch(path.name) and path.is_file()}
    # Where both forms of a file are there, the recorder was stopped while compressing it.
    whole = (p for p in found if not (p.suffix.lower() == ZSTD and p.with_suffix("") in found))
    return sorted(whole, key=natural_order)


def are_one_bag(files: Iterable[Path]) -> bool:
    """Whether these storage files differ only in their numbers."""
    return len({(part[1], part[2] is None, part[3]) for part in _parsed(files)}) == 1


def _parsed(files: Iterable[Path]) -> Iterator[re.Match[str]]:
    return filter(None, (_STORAGE.fullmatch(file.name) for file in files))
