"""A folder of sequences to an output for each, one after another."""

import errno
import hashlib
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.journal import Journal, version_of
from radar_despeckle.formats.navtech.sequences import RUNS_FOLDER, name_the_rest
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.pipelines.enhance.batch import Batch, open_journal, scan_files
from radar_despeckle.pipelines.enhance.enhancer import Networks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sequences:
    """Each sequence has its own claim, journal and record. The journal here lists those that
    were begun and finished, and is kept, so that `resume` also takes in later downloads."""

    source: Path
    paths: Mapping[Path, Path]  # by name
    output: Path
    suffix: str  # of each one's output
    job: str  # tells apart the runs that may share `output`
    settings: ScanSettings
    choices: Mapping[str, str]  # what else decides the results
    overwrite: bool
    resume: bool

    def enhance(
        self, open_batch: Callable[[Path, Path], Batch], write: Callable[[Batch], None]
    ) -> None:
        """`open_batch` takes a sequence and its output. One that fails does not stop the rest."""
        self._check_apart()
        targets = {f"{name}{self.suffix}": path for name, path in self.paths.items()}
        with claim_output(self.output, folder=True):
            journal = self._journal(targets)
            name_the_rest(self.source, [*targets.values()], self.output)
            begin_journal = cache(lambda: journal.begin({}))  # not if every sequence is refused
            networks: Networks = {}

            def enhance_one(name: str, batch: Batch) -> None:
                def on_start() -> None:
                    begin_journal()
                    journal.mark_done(name)

                finished = (
                    f"{name}, finished from {_digest(map(_version, scan_files(batch.recording)))}"
                )
                if journal.is_done(finished) and batch.output.exists():
                    log.info("%s is already done", batch.output)
                    return
                if journal.is_done(name):  # what is there is this run's own
                    batch = replace(batch, overwrite=True)
                elif name in journal.replaces:
                    batch = replace(batch, overwrite=True, resume=False)
                write(replace(batch, networks=networks, on_start=on_start))
                journal.mark_done(finished)

            failed = []
            for name, path in targets.items():
                try:
                    enhance_one(name, open_batch(path, self.output / name))
                except (RadarError, OSError) as error:
                    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                        raise
                    failed.append(str(path.relative_to(self.source)))
                    log.error("%s: %s", failed[-1], one_line(error))
        if failed:
            raise RadarError(
                f"{len(failed)} of {len(targets)} sequences had failures: {', '.join(failed)}"
            )

    def _check_apart(self) -> None:
        output = self.output.resolve()
        for path in (self.source, *self.paths.values()):
            if path.resolve().is_relative_to(output):
                raise RadarError(f"{self.output} is or holds the input {path}: name a new folder")
            if path != self.source and output.is_relative_to(path.resolve()):
                raise RadarError(f"{self.output} lies inside the sequence {path}")

    def _journal(self, names: Iterable[str]) -> Journal:
        run = _digest([str(self.source.resolve()), self.job, self.suffix])
        folder = self.output / RUNS_FOLDER / run
        journal = open_journal(folder, self.settings, self.choices, self.resume)
        if self.overwrite:
            journal.replaces = list(names)
        elif journal.unfinished and not self.resume:
            for path in filter(Path.exists, map(self.output.joinpath, names)):
                raise RadarError(
                    f"{path} already exists; pass --resume to do only the sequences that are not "
                    "finished, or --overwrite to do all again"
                )
        return journal


def _version(path: Path) -> str:
    return f"{path.name}: {version_of(path)}"


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(ascii(list(texts)).encode()).hexdigest()[:16]
