"""Which files make up a bag. A recorder that is killed leaves no metadata.yaml to list them."""

import logging
import re
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.text import natural_order

log = logging.getLogger(__name__)

ZSTD = ".zstd"
URI_SYNTAX = re.compile(r"[?#]|%[0-9a-fA-F]{2}")  # rosbags hands SQLite a path as a bare URI
_STORAGE = re.compile(r"([^.].*?)(?:_(\d+))?(\.bag|\.db3|\.mcap)(\.zstd)?", re.IGNORECASE)


def bag_parts(path: Path) -> list[Path]:
    """What to read, in order: a folder with metadata.yaml, or storage files. Empty if no bag."""
    if (path / "metadata.yaml").is_file():
        return [path]
    if not path.is_dir():
        return [path] if _STORAGE.fullmatch(f"_{path.name}") else []
    names = [file.name for file in sorted(path.iterdir(), key=natural_order) if file.is_file()]
    found = filter(None, map(_STORAGE.fullmatch, names))
    # Where both forms of a file are there, the recorder was stopped while compressing it.
    parts = [part for part in found if not (part[4] and part[0][: part.start(4)] in names)]
    if len({(part[1], part[2] is None, part[3]) for part in parts}) > 1:
        raise RadarError(f"{path} holds several bags, such as {parts[0][0]}: name the one to read")
    numbers = [int(part[2] or 0) for part in parts]
    if numbers and numbers[-1] - numbers[0] >= len(numbers):
        log.warning("%s lacks some of its parts %d to %d", path, numbers[0], numbers[-1])
    return [path / part[0] for part in parts]
