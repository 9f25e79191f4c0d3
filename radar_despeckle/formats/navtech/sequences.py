"""The sequences in a folder of them, as data sets are downloaded."""

import logging
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.parts import (
    METADATA,
    ZSTD,
    are_one_bag,
    listed_parts,
    storage_files,
)
from radar_despeckle.formats.file_record import record_of
from radar_despeckle.formats.images import is_image, list_images
from radar_despeckle.formats.navtech.sources import (
    BAG_SUFFIXES,
    is_dataset,
    open_recording,
    sensor_of,
)
from radar_despeckle.formats.text import natural_order

log = logging.getLogger(__name__)

RUNS_FOLDER = ".sequences"  # in a folder that we enhanced sequences into
_MAX_DEPTH = 4
_SYSTEM_FOLDERS = {"__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information", "@eaDir"}
_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")


class _Rank(IntEnum):
    """Only the first of these that a folder holds are its sequences."""

    RECORDING = 0  # a data set's sequence, a bag, or scans whose rows name their sensor
    OUR_COPY = 1  # of a data set's sequence
    IMAGES = 2  # which beside either are likelier a camera's, or figures


class _Found(NamedTuple):
    path: Path
    rank: _Rank = _Rank.RECORDING
    plain: bool = False  # a folder of images, in no data set's layout


def find_sequences(folder: Path) -> dict[Path, Path]:
    """From each one's name, such as `KAIST/KAIST01`, to its path. Empty if `folder` is just one."""
    found = _search(folder, ()) if folder.is_dir() else []
    best = min((each.rank for each in found), default=None)
    paths = [each.path for each in found if each.rank == best]
    if folder in paths:
        return {}
    names = {path: _without_bag_suffix(path.relative_to(folder)) for path in paths}
    uses = Counter(name for each in names.values() for name in (each, *each.parents))
    # Such as `drive` and `drive.bag`, which is then `drive-bag`.
    return {
        name if uses[name] == 1 else name.with_name(path.name.replace(".", "-")): path
        for path, name in names.items()
    }


def name_the_rest(folder: Path, sequences: list[Path], output: Path) -> None:
    """Warn of what lies among the sequences and might have been taken for one."""
    parents = {folder / parent for path in sequences for parent in path.relative_to(folder).parents}
    known = {path.resolve() for path in (*sequences, *parents, output, *output.resolve().parents)}
    for parent in sorted(parents):
        entries = list(_visible(parent))
        unpacked = tuple(path.name for path in entries if path.is_dir())
        for path in entries:
            if path.is_dir() and path.resolve() not in known:
                log.warning("%s is left out: it holds no data set or bag, or is our output", path)
            elif path.suffix.lower() in _ARCHIVES and not path.name.startswith(unpacked):
                log.warning("%s is left out: unpack it first", path)
            elif path.is_symlink() and not path.exists():
                log.warning("%s is left out: its link leads nowhere", path)
        if images := list(filter(is_image, entries)):
            log.warning("%d loose image(s) in %s are left out", len(images), parent)


def _search(folder: Path, above: tuple[Path, ...]) -> list[_Found]:
    """A sequence that cannot be opened is found too, and so is named when its turn comes."""
    try:
        if above and (folder / RUNS_FOLDER).is_dir() or folder.resolve() in above:
            return []
        if is_dataset(folder):
            ours = (folder / record_of("dataset")).exists()
            return [_Found(folder, _Rank.OUR_COPY if ours else _Rank.RECORDING)]
        bags = storage_files(folder)
        if (folder / METADATA).is_file() and (are_one_bag(bags) or listed_parts(folder)):
            return [_Found(folder)]
        inner = filter(Path.is_dir, _visible(folder)) if len(above) < _MAX_DEPTH else ()
        found = [each for path in inner for each in _search(path, (*above, folder.resolve()))]
        images = list_images(folder)
    except (RadarError, PermissionError):
        return [_Found(folder)]
    has_outputs = any(folder.glob(record_of("*")))
    if has_outputs or images:  # the folders of images below are then outputs, or its thumbnails
        found = [each for each in found if not each.plain]
    if not images and are_one_bag(bags) and all(each.rank == _Rank.IMAGES for each in found):
        return [_Found(folder)]
    if images and not has_outputs:
        rank = _Rank.RECORDING if _names_its_sensor(images[0]) else _Rank.IMAGES
        found.append(_Found(folder, rank, plain=True))
    return [*map(_Found, bags), *found]


def _names_its_sensor(image: Path) -> bool:
    try:
        return image.stem.isdigit() and bool(sensor_of(open_recording(image)))
    except RadarError:
        return False


def _visible(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=natural_order):
        if not path.name.startswith(".") and path.name not in _SYSTEM_FOLDERS:
            yield path


def _without_bag_suffix(path: Path) -> Path:
    for suffixes in ((ZSTD,), BAG_SUFFIXES):
        path = path.with_suffix("") if path.suffix.lower() in suffixes else path
    return path
