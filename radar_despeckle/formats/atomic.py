"""Outputs that have one writer, appear whole or not at all, and never take an input's place.

A run holds `claim_output` from its first check to its last write. Within that it writes a file
with `atomic_output`, and a folder with `atomic_folder`. Links are followed, never replaced.
"""

import errno
import fcntl
import json
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import IO

from radar_despeckle.errors import RadarError

log = logging.getLogger(__name__)

STAGING_PREFIX, LOCK_NAME = ".staging-", ".in-use"
# In a staging folder: the file that its run keeps locked, and a folder's draft and plan.
_OWNER, _DRAFT, _PLAN = ".radar_despeckle", "draft", ".plan.json"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def claim_output(
    output: Path, inputs: Iterable[Path] = (), overwrite: bool = True, folder: bool = False
) -> Iterator[None]:
    """Own a file or `folder` for the block, or refuse at once: see also `check_output`.

    The lock dies with the process, and the next claim clears what a killed run had staged.
    """
    target = _followed(output)
    if target.exists() and target.is_dir() != folder:
        found, wanted = ("file", "folder") if folder else ("folder", "file")
        raise RadarError(f"{output} is a {found}, and the output is a {wanted}")
    _refuse_inputs(output, inputs)
    lock = target / LOCK_NAME if folder else target.with_name(f".{target.name}{LOCK_NAME}")
    with naming_full_disk(output), _made(lock.parent), _locked(lock, output):
        clear_dead_staging(lock.parent)
        check_output(output, (), overwrite)
        yield


def check_output(output: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse an output that is an input or holds one, or that exists unless `overwrite`."""
    _refuse_inputs(output, inputs)
    if not overwrite and (entries(output) if output.is_dir() else output.exists()):
        raise RadarError(f"{output} already exists; pass --overwrite to replace it")


def entries(folder: Path) -> list[Path]:
    """What a folder holds, apart from the lock of its claim."""
    return sorted(path for path in folder.iterdir() if path.name != LOCK_NAME)


@contextmanager
def atomic_output(output: Path, stage_in: Path | None = None) -> Iterator[Path]:
    """Yield a path to write a file at; it becomes `output` if the block succeeds.

    The draft lies in `stage_in` if that is on the output's file system, or else beside the output.
    """
    target = _followed(output)
    with naming_full_disk(output):
        target.parent.mkdir(parents=True, exist_ok=True)
        if stage_in is None or stage_in.stat().st_dev != target.parent.stat().st_dev:
            stage_in = target.parent
        with _staging(stage_in) as staging:
            draft = staging / output.name
            yield draft
            draft.replace(target)


@contextmanager
def atomic_folder(output: Path, earlier: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files move into the claimed `output` if the block succeeds.

    `earlier` has the recorded names, below `output`, of the files that these replace. All else
    stays, and a stranger that has the name of a new file is renamed. If the run is killed while
    the files move, the next claim moves the rest.
    """
    target = _followed(output)
    with naming_full_disk(output), _made(target), _staging(target) as staging:
        draft = staging / _DRAFT / target.name
        draft.mkdir(parents=True)
        yield draft
        new, ours = set(files_below(draft)), set(earlier)
        for name in new - ours:
            _set_aside(target / name)
        with atomic_output(staging / _PLAN) as plan:
            plan.write_text(json.dumps({"draft": draft.name, "remove": sorted(ours - new)}))
        _publish(staging)


def files_below(folder: Path) -> list[str]:
    """The names of the files in a folder and its subfolders."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def remove_files(folder: Path, names: Iterable[str]) -> None:
    """Delete these files below `folder`, and the subfolders that this leaves empty."""
    for name in map(Path, names):
        if name.is_absolute() or ".." in name.parts or not (folder / name).is_file():
            continue
        (folder / name).unlink()
        _remove_empty(folder / parent for parent in name.parents[:-1])


def clear_dead_staging(folder: Path) -> None:
    """Remove the drafts of killed runs. A live run's are locked, and a stranger's have no owner."""
    for owner in list(folder.glob(f"{STAGING_PREFIX}*/{_OWNER}")):
        with ExitStack() as stack:
            try:
                _lock(stack.enter_context(owner.open("r+")))
            except OSError:  # alive, just finished, or another user's
                continue
            if (owner.parent / _PLAN).exists():
                _publish(owner.parent)
            shutil.rmtree(owner.parent, ignore_errors=True)


@contextmanager
def naming_full_disk(output: Path) -> Iterator[None]:
    """A failed write names no file, or only a draft. The outermost block names its output."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OSError(error.errno, f"cannot write {output}: {os.strerror(error.errno)}") from None


def _followed(output: Path) -> Path:
    target = Path(os.path.realpath(output))
    if os.path.lexists(target) and not (target.is_file() or target.is_dir()):
        raise RadarError(f"cannot write {output}: it is neither a file nor a folder")
    return target


def _refuse_inputs(output: Path, inputs: Iterable[Path]) -> None:
    target = _followed(output)
    for source in inputs:
        if source.resolve().is_relative_to(target):
            raise RadarError(f"writing {output} would replace the input {source}")


def _lock(file: IO[str]) -> None:
    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _locked(path: Path, output: Path) -> Iterator[None]:
    while True:
        with path.open("a") as file:
            try:
                _lock(file)
            except BlockingIOError:
                raise RadarError(
                    f"another run is writing {output}: wait for it, or name another output"
                ) from None
            # Its last owner may have removed it since it was opened.
            if path.exists() and os.path.samestat(os.fstat(file.fileno()), path.stat()):
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make a folder and its parents, and take back those that stay empty."""
    missing = list(takewhile(lambda path: not path.exists(), [folder, *folder.parents]))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        _remove_empty(missing)


def _remove_empty(folders: Iterable[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


@contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=parent))
    try:
        with (staging / f"{_OWNER}.new").open("w") as owner:
            _lock(owner)
            Path(owner.name).rename(staging / _OWNER)  # so that it is never seen unlocked
            yield staging
    finally:
        if not (staging / _PLAN).exists():
            shutil.rmtree(staging, ignore_errors=True)


def _set_aside(path: Path) -> None:
    if path.exists():
        names = (path.with_name(f"{path.stem}.kept{number}{path.suffix}") for number in count(1))
        kept = path.rename(next(name for name in names if not os.path.lexists(name)))
        log.warning("%s is not from an earlier run, so it is kept as %s", path, kept.name)


def _publish(staging: Path) -> None:
    """Carry out the plan, or what a killed run left of it."""
    plan = json.loads((staging / _PLAN).read_text())
    draft = staging / _DRAFT / plan["draft"]
    remove_files(staging.parent, plan["remove"])
    for name in files_below(draft):
        target = _followed(staging.parent / name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft / name, target)
    (staging / _PLAN).unlink()
