"""A run over a whole recording, which replaces nothing unasked and can be resumed."""

from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.records import Frame, Recording
from radar_despeckle.pipelines.enhancer import EnhanceSettings

JOURNAL_NAME = ".unfinished"


@dataclass(frozen=True)
class Batch:
    recording: Recording
    output: Path
    settings: EnhanceSettings
    overwrite: bool = False
    resume: bool = False

    def __post_init__(self) -> None:
        if self.overwrite and self.resume:
            raise RadarError("--overwrite starts again and --resume carries on: choose one")

    def journal(self, job: str, inside: bool) -> Journal:
        """The journal: `inside` an output folder, or beside an output that appears in one piece."""
        folder = self.output / JOURNAL_NAME
        if not inside:
            folder = self.output.with_name(f".{self.output.name}{JOURNAL_NAME}")
        run = {
            "job": job,
            "input": str(self.recording.path.resolve()),
            **self.recording.choices(),
            **self.settings.model_dump(exclude={"device", "precision"}),
        }
        return Journal(folder, run, self.resume)

    def finish(self, journal: Journal, keep_after_failures: bool) -> None:
        if not (keep_after_failures and self.recording.failures):
            journal.discard()
        self.recording.raise_failures()


def progress(recording: Recording) -> "tqdm[Frame]":
    """A progress bar to iterate or to update by hand. It shows only on a terminal."""
    return tqdm(recording.frames(), total=len(recording), unit="scan", disable=None)
