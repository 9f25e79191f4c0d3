"""A run over a whole recording, which replaces nothing unasked and can be resumed."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.recordings import first_scan
from radar_despeckle.formats.records import Frame, Recording
from radar_despeckle.navtech.sensors import Sensor
from radar_despeckle.pipelines.enhancer import Enhancer, EnhanceSettings
from radar_despeckle.pipelines.parallel import available_cores, in_parallel

T = TypeVar("T")
R = TypeVar("R")
JOURNAL_NAME = ".unfinished"
_MOST_THREADS, _PIXELS_AT_ONCE = 16, 2**24


@dataclass(frozen=True)
class Batch:
    recording: Recording
    output: Path
    settings: EnhanceSettings
    overwrite: bool = False
    resume: bool = False
    threads: int = 0  # 0 is one for each core

    def __post_init__(self) -> None:
        if self.overwrite and self.resume:
            raise RadarError("--overwrite starts again and --resume carries on: choose one")

    @cached_property
    def sample(self) -> np.ndarray:
        """The first scan that fits the sensor. Raises if the settings suit none of the first."""
        return first_scan(self.recording, check=Sensor(self.settings).unpack)

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, "Future[R]"]]:
        """Work on as many scans at once as there are threads, and room for."""
        threads = self.threads or min(available_cores(), _MOST_THREADS)
        workers = min(threads, len(self.recording), max(_PIXELS_AT_ONCE // self.sample.size, 1))
        return in_parallel(work, items, workers, threads)

    def journal(self, job: str, inside: bool) -> Journal:
        """The journal: `inside` an output folder, or beside an output that appears in one piece."""
        folder = self.output / JOURNAL_NAME
        if not inside:
            folder = self.output.with_name(f".{self.output.name}{JOURNAL_NAME}")
        run = {
            "job": job,
            "input": str(self.recording.path.resolve()),
            **self.recording.choices(),
            **self.settings.model_dump(exclude={"device", "precision", "fuse_kernels"}),
        }
        return Journal(folder, run, self.resume)

    def start(self, journal: Journal, edges: bool) -> Enhancer:
        """Check all that can be checked, and only then begin to write."""
        _ = self.sample
        enhancer = Enhancer(self.recording, self.settings, edges)
        journal.begin()
        return enhancer

    def finish(self, journal: Journal, keep_after_failures: bool) -> None:
        if not (keep_after_failures and self.recording.failures):
            journal.discard()
        self.recording.raise_failures()


def progress(recording: Recording) -> "tqdm[Frame]":
    """A progress bar to iterate or to update by hand. It shows only on a terminal."""
    return tqdm(recording.frames(), total=len(recording), unit="scan", disable=None)
