"""What an unfinished run has done so far, kept in a hidden folder until it ends well."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import STAGING_PREFIX, atomic_output, remove_files

FORMAT_VERSION = 1
_RUN, _DONE, _SOURCES = "run.json", "done.txt", "sources.json"
_OR_START_AGAIN = "or use --overwrite to start again"


class Journal:
    """`run` is what decides the results. Resuming with another is refused, since they would mix.

    A run from before a setting existed had its value in `defaults`. `contents` has a digest for
    each file that all the results depend on.
    """

    def __init__(
        self,
        folder: Path,
        run: Mapping[str, Any],
        resume: bool,
        defaults: Mapping[str, Any],
        contents: Mapping[Path, str],
    ) -> None:
        self.folder = folder
        self.unfinished = (folder / _RUN).exists()
        self.resumed = resume and self.unfinished
        self.replaces: list[str] = []  # the names of the earlier output's files
        self._run = {"format_version": FORMAT_VERSION, **run}
        self._contents = contents
        self._done: set[str] = set()
        if self.resumed:
            earlier = self._read(_RUN)
            self._check_same_settings({**defaults, **earlier})
            self._check_same_contents(earlier.get("contents"))
            self.replaces = earlier.get("replaces", [])
            if (folder / _DONE).exists():  # what follows the last line end was cut short
                self._done = set((folder / _DONE).read_text("ascii", "replace").split("\n")[:-1])

    def begin(self, sources: Mapping[str, Path], chained: bool = False) -> None:
        """`sources` has the file that each name is made from. If it changed, that is made again.

        If results are `chained` to those before them, any change makes them all again.
        """
        versions = {name: version_of(path) for name, path in sources.items()}
        if self.resumed:
            self._clear_drafts()
            if (self.folder / _SOURCES).exists():
                before = self._read(_SOURCES)
                self._forget(name for name in sources if before.get(name) != versions[name])
                if chained and before != versions:
                    self._done.clear()
            else:
                self._forget(name for name, path in sources.items() if self._is_newer(path))
        else:
            self.discard()
            self.folder.mkdir(parents=True, exist_ok=True)
            contents = {str(path): digest for path, digest in self._contents.items()}
            run = {**self._run, "contents": contents, "replaces": self.replaces}
            self._write(_RUN, json.dumps(run))
        self._write_done()
        self._write(_SOURCES, json.dumps(versions))

    def forget(self, names: Iterable[str]) -> None:
        """Have these made again, even if this run is interrupted too."""
        self._forget(names)
        self._write_done()

    def began_after(self, path: Path) -> bool:
        """Whether `path` was there, as it is now, when the resumed run began."""
        return self.resumed and path.exists() and path.stat().st_ctime_ns <= self._began()

    def is_done(self, name: str) -> bool:
        return _key(name) in self._done

    def mark_done(self, name: str) -> None:
        with (self.folder / _DONE).open("a") as file:
            file.write(f"\n{_key(name)}\n")

    def remembered(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """`compute()`, or its result from before the interruption. `name` is SOURCE.KIND."""
        path = self.folder / f"{name}.npy"
        if self.is_done(name):
            with suppress(FileNotFoundError, EOFError, ValueError):  # lost in a power cut
                return np.load(path, allow_pickle=False)
        result = compute()
        with path.open("wb") as file:  # given a real file, numpy does not say why writing failed
            np.save(SimpleNamespace(write=file.write), result)
        self.mark_done(name)
        return result

    def discard(self) -> None:
        self._clear_drafts()
        if (self.folder / _RUN).exists():
            results = [path.name for path in self.folder.glob("*.*.npy")]
            remove_files(self.folder, [_DONE, _SOURCES, *results, _RUN])
        with suppress(OSError):
            self.folder.rmdir()

    def _clear_drafts(self) -> None:
        for draft in self.folder.glob(f"{STAGING_PREFIX}*"):
            shutil.rmtree(draft)

    def _write_done(self) -> None:
        self._write(_DONE, "".join(f"{key}\n" for key in self._done))

    def _forget(self, names: Iterable[str]) -> None:
        stale = set(map(_key, names))
        self._done = {key for key in self._done if stale.isdisjoint([key, key.rpartition(".")[0]])}

    def _check_same_settings(self, earlier: Mapping[str, Any]) -> None:
        changed = [
            f"{name} {earlier.get(name)!r}"
            for name, now in self._run.items()
            if earlier.get(name) != now
        ]
        if changed:
            raise RadarError(
                f"the unfinished run had {', '.join(changed)}: resume with the same, "
                + _OR_START_AGAIN
            )

    def _check_same_contents(self, earlier: Mapping[str, str] | None) -> None:
        for path, digest in self._contents.items():
            if self._is_newer(path) if earlier is None else earlier.get(str(path)) != digest:
                raise RadarError(
                    f"{path} has changed since the unfinished run began: put it back, "
                    + _OR_START_AGAIN
                )

    def _is_newer(self, path: Path) -> bool:
        """All there is to go by in a journal that has no digests or sources."""
        return path.is_file() and path.stat().st_mtime_ns > self._began()

    def _began(self) -> int:
        return (self.folder / _RUN).stat().st_mtime_ns

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except (ValueError, TypeError):
            raise RadarError(
                f"{self.folder / name} is damaged: use --overwrite to start again"
            ) from None

    def _write(self, name: str, text: str) -> None:
        with atomic_output(self.folder / name) as draft:
            draft.write_text(text)


def version_of(path: Path) -> str:
    """Tells a rewritten file from its earlier self, without reading it."""
    with suppress(OSError):  # it is named when it is read
        status = path.stat()
        return f"{status.st_size} bytes at {status.st_mtime_ns}"
    return "unreadable"


def _key(name: str) -> str:
    return quote(name, errors="surrogateescape")
