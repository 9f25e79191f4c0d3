"""Scans as image files: a plain folder, and the base of each data set's layout."""

import filecmp
import logging
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.images import list_images, pixels_in, read_image
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.formats.text import natural_order, unix_stamp

log = logging.getLogger(__name__)

NOMINAL_PERIOD = 250_000_000


class ImageFolder(Recording):
    """Stamped by their names if most are Unix times, or else 0.25 s apart in their names' order."""

    def __init__(self, path: Path, folder: Path, root: Path) -> None:
        """`path` is what the user named, `folder` holds the scans and `root` the whole sequence."""
        super().__init__(path)
        self.folder, self.root = folder, root
        found = [path] if path.is_file() else filter(self.is_scan, list_images(folder))
        self.scans = sorted(found, key=natural_order)
        if not self.scans:
            raise RadarError(f"{folder} holds no scans: expected a data set, a bag or image files")

    def __len__(self) -> int:
        return len(self.scans)

    def frames(self) -> Iterator[Frame]:
        for path, stamp in zip(self.scans, self.stamps(), strict=True):
            read, pixels = partial(read_image, path), partial(pixels_in, path)
            yield Frame(path.name, stamp, read, path=path, pixels=pixels)

    def files(self) -> list[Path]:
        return self.scans

    def is_scan(self, path: Path) -> bool:
        """All but the likes of `12 - Copy.png`, with the same bytes as the `12.png` beside it."""
        number = re.match(r"[\d.]*\d(?=[ _(-])", path.stem)
        original = path.with_name(number[0] + path.suffix) if number else None
        if (
            original
            and original.is_file()
            and path.is_file()
            and filecmp.cmp(path, original, False)
        ):
            log.warning("%s is a copy of %s, and is left out", path, original.name)
            return False
        return True

    def stamps(self) -> list[int | None]:
        stamps = [_stamp_in_name(path) for path in self.scans]
        if 2 * stamps.count(None) <= len(stamps):
            return stamps
        return [(index + 1) * NOMINAL_PERIOD for index in range(len(self))]


def _stamp_in_name(path: Path) -> int | None:
    try:
        return unix_stamp(path.stem)
    except ValueError:
        return None


class Dataset(ImageFolder):
    """A public data set's sequence. Its scans are named by a number; other files are strays."""

    SCAN_FOLDERS: tuple[str, ...]  # where scans may lie, below the root
    MARKERS: tuple[str, ...]  # the root holds at least one of these

    @classmethod
    def find(cls, path: Path) -> "Dataset | None":
        """The sequence, given its root, a folder on the way to its scans, or one scan."""
        given = path.parent if path.is_file() else path
        for start in dict.fromkeys([given.absolute(), given.resolve()]):
            for root in [start, *start.parents][:4]:
                if not any((root / marker).exists() for marker in cls.MARKERS):
                    continue
                for folder in (root / name for name in cls.SCAN_FOLDERS):
                    leads_there = folder.is_relative_to(start) and path.is_dir()
                    if folder.is_dir() and (folder == start or leads_there):
                        return cls(path, folder, root)
        return None

    def is_scan(self, path: Path) -> bool:
        return path.stem.isascii() and path.stem.isdigit()

    def cartesian_folders(self) -> dict[Path, dict[str, Any]]:
        """Where the layout keeps Cartesian images, and their `CartesianSettings`."""
        return {}

    def implied_files(self) -> dict[Path, Path]:
        """Files that the SDK needs beside those Cartesian images, and what each is a copy of."""
        return {}
