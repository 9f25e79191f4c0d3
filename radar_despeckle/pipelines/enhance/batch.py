"""A run over a whole recording, which replaces nothing unasked and can be resumed."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import check_output
from radar_despeckle.formats.bags.parts import ZSTD
from radar_despeckle.formats.journal import Journal, version_of
from radar_despeckle.formats.navtech.image_folder import ImageFolder
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.formats.navtech.sources import BAG_SUFFIXES, first_scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import NetworkSettings, ScanSettings
from radar_despeckle.pipelines.enhance.enhancer import Enhancer, OdometrySource, ResultsOf, Turn
from radar_despeckle.pipelines.enhance.parallel import available_cores, in_parallel
from radar_despeckle.pipelines.outputs import Output, outputs_named

T = TypeVar("T")
R = TypeVar("R")
JOURNAL_NAME = ".unfinished"
_MOST_THREADS, _PIXELS_AT_ONCE = 16, 2**24


@dataclass(frozen=True)
class Batch:
    recording: Recording
    output: Path
    settings: ScanSettings
    overwrite: bool = False
    resume: bool = False
    threads: int = 0  # 0 is one for each core
    odometry: OdometrySource = "auto"
    outputs: str = ""  # their names. Empty leaves the choice to the job.

    def __post_init__(self) -> None:
        if self.overwrite and self.resume:
            raise RadarError("--overwrite starts again and --resume carries on: choose one")

    @cached_property
    def sample(self) -> np.ndarray:
        """The first scan that fits the sensor. Raises if the settings suit none of the first."""
        sensor = Sensor(self.settings.radar)
        return first_scan(self.recording, check=lambda image: sensor.unpack(image).require_scale())

    @cached_property
    def by_radar(self) -> bool:
        """Whether the odometry is the radar's own, and not the recording's."""
        if self.odometry == "auto":
            return not (self.settings.compensate_motion and self.recording.has_odometry())
        return self.odometry == "radar"

    def map(
        self,
        enhancer: Enhancer,
        work: Callable[[T, ResultsOf], R],
        items: Iterable[T],
        journal: Journal | None = None,
    ) -> Iterator[tuple[T, "Future[R]"]]:
        """Work on as many items at once as there are threads, and room for.

        `work` also gets a function that gives its frame's results.
        """

        def in_turn(queued: tuple[T, Turn]) -> R:
            item, turn = queued
            try:
                return work(item, lambda frame: enhancer.results(frame, turn, journal))
            finally:
                turn.pass_on()

        threads = self.threads or min(available_cores(), _MOST_THREADS)
        workers = min(threads, len(self.recording), max(_PIXELS_AT_ONCE // self.sample.size, 1))
        with closing(in_parallel(in_turn, enhancer.turns(items), workers, threads)) as done:
            for (item, _), future in done:
                yield item, future

    def journal(self, job: str, inside: bool) -> Journal:
        """The journal: `inside` an output folder, or beside an output that appears in one piece.

        Claim the output first.
        """
        folder = self.output / JOURNAL_NAME
        if not inside:
            output = self.output.absolute()
            folder = output.parent / f".{output.name}{JOURNAL_NAME}"
        settings, unimportant = self.settings.values(), NetworkSettings.parameters()
        run = {
            "job": job,
            "input": str(self.recording.path.resolve()),
            **self.recording.choices(),
            **{name: value for name, value in settings.items() if name not in unimportant},
            "outputs": self.outputs,
            "odometry": self.odometry,
        }
        defaults = {name: field.default for name, field in ScanSettings.parameters().items()}
        defaults |= dict.fromkeys([*self.recording.choices(), "outputs"], "") | {"odometry": "auto"}
        return Journal(folder, run, self.resume, defaults, dict(self._contents()))

    def check_unoccupied(self, journal: Journal, main_file: Path) -> None:
        """For an output in one piece. A run that began with `overwrite` resumes with it."""
        check_output(self.output, (), self.overwrite or journal.began_after(main_file))

    def chosen(self, usual: str) -> list[Output]:
        return outputs_named(self.outputs or usual)

    def enhancer(self, outputs: list[Output]) -> Enhancer:
        sample = self.sample
        enhancer = Enhancer(self.recording, self.settings, outputs, self.by_radar)
        # Scans of an unclear scale then take this one's, whichever thread comes first.
        enhancer.pipeline.sensor.unpack(sample)
        return enhancer

    def start(
        self, journal: Journal, outputs: list[Output], copied: Mapping[str, Path] | None = None
    ) -> Enhancer:
        """Check all that can be checked, and only then begin to write."""
        enhancer = self.enhancer(outputs)
        scans = self.recording.files() if isinstance(self.recording, ImageFolder) else []
        journal.begin(
            {**{path.name: path for path in scans}, **(copied or {})},
            chained=bool(enhancer.in_order),
        )
        return enhancer

    def finish(self, journal: Journal, keep_after_failures: bool) -> None:
        if not (keep_after_failures and self.recording.failures):
            journal.discard()
        self.recording.raise_failures()

    def _contents(self) -> Iterator[tuple[Path, str]]:
        """What every result depends on, beside the settings, each with a digest."""
        for model in (self.settings.despeckler.model, self.settings.edges.edge_model):
            if (path := Path(model).expanduser()).is_file():
                yield path, hashlib.sha256(path.read_bytes()).hexdigest()
        if not isinstance(self.recording, ImageFolder):
            for path in map(Path.resolve, self.recording.files()):
                parts = sorted(path.iterdir()) if path.is_dir() else [path]
                for part in parts:
                    if part.suffix.lower() in (*BAG_SUFFIXES, ZSTD):
                        yield part, version_of(part)
        elif not self.by_radar:
            odometry = np.array(
                [(v.stamp, *(v.twist or (0, 0, 0))) for v in self.recording.velocities()], float
            )
            yield self.recording.path.resolve(), hashlib.sha256(odometry.tobytes()).hexdigest()


def progress(recording: Recording) -> "tqdm[Frame]":
    """A progress bar to iterate or to update by hand. It shows only on a terminal."""
    return tqdm(recording.frames(), total=len(recording), unit="scan", disable=None)
