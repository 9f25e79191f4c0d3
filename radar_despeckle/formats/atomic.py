"""Outputs that appear whole or not at all, and never take an input's place."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from radar_despeckle.errors import RadarError

STAGING_PREFIX = ".staging-"


def check_output(output: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse an output that is an input or holds one, or that exists unless `overwrite`."""
    target = output.resolve()
    for source in inputs:
        if source.resolve().is_relative_to(target):
            raise RadarError(f"writing {output} would replace the input {source}")
    occupied = any(output.iterdir()) if output.is_dir() else output.exists()
    if occupied and not overwrite:
        raise RadarError(f"{output} already exists; pass --overwrite to replace it")


@contextmanager
def atomic_output(output: Path, stage_in: Path | None = None) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it becomes `output` if the block succeeds.

    The draft lies beside `output`, or in `stage_in`, which must be on the same file system.
    """
    output.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=stage_in or output.parent))
    try:
        draft = staging / output.name
        yield draft
        if draft.is_dir() and output.is_dir():  # a rename cannot replace a folder that has files
            output.rename(staging / f"{output.name}.replaced")
        draft.replace(output)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
