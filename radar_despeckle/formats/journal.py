"""What an unfinished run has done so far, kept in a hidden folder until it ends well."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import STAGING_PREFIX, atomic_output

FORMAT_VERSION = 1


class Journal:
    """`run` is what decides the results. Resuming with another is refused, since they would mix."""

    def __init__(self, folder: Path, run: dict[str, Any], resume: bool) -> None:
        self.folder = folder
        self._run_file, self._done_file = folder / "run.json", folder / "done.txt"
        self._run = {"format_version": FORMAT_VERSION, **run}
        self.unfinished = self._run_file.exists()
        self.resumed = resume and self.unfinished
        self._done: set[str] = set()
        if self.resumed:
            self._check_same_run()
            # What follows the last line end was cut short.
            self._done = set(self._done_file.read_text("ascii", "replace").split("\n")[:-1])

    def begin(self) -> None:
        if self.resumed:
            for draft in self.folder.glob(f"{STAGING_PREFIX}*"):
                shutil.rmtree(draft)
            return
        self.discard()
        self.folder.mkdir(parents=True)
        self._done_file.touch()
        with atomic_output(self._run_file) as draft:
            draft.write_text(json.dumps(self._run))

    def is_done(self, name: str) -> bool:
        return _key(name) in self._done

    def mark_done(self, name: str) -> None:
        with self._done_file.open("a") as file:
            file.write(f"\n{_key(name)}\n")

    def remembered(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """`compute()`, or its result from before the interruption."""
        path = self.folder / f"{name}.npy"
        if self.is_done(name):
            return np.load(path, allow_pickle=False)
        result = compute()
        np.save(path, result)
        self.mark_done(name)
        return result

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _check_same_run(self) -> None:
        try:
            earlier = dict(json.loads(self._run_file.read_bytes()))
        except (ValueError, TypeError):
            raise RadarError(
                f"{self._run_file} is damaged: use --overwrite to start again"
            ) from None
        changed = [
            f"{name} {earlier.get(name)!r}"
            for name, now in self._run.items()
            if earlier.get(name) != now
        ]
        if changed:
            raise RadarError(
                f"the unfinished run had {', '.join(changed)}: resume with the same, "
                "or use --overwrite to start again"
            )


def _key(name: str) -> str:
    return quote(name, errors="surrogateescape")
