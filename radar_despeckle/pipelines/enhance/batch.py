"""A run over a whole recording, which replaces nothing unasked and can be resumed."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
from tqdm import tqdm

from radar_despeckle.formats.atomic import check_output
from radar_despeckle.formats.bags.parts import ZSTD
from radar_despeckle.formats.journal import Journal, version_of
from radar_despeckle.formats.navtech.image_folder import ImageFolder
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.formats.navtech.sources import BAG_SUFFIXES, first_scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import NetworkSettings, ScanSettings
from radar_despeckle.pipelines.enhance.enhancer import (
    Enhancer,
    Networks,
    OdometrySource,
    ResultsOf,
    Turn,
)
from radar_despeckle.pipelines.enhance.parallel import available_cores, in_parallel
from radar_despeckle.pipelines.outputs import Output, outputs_named

JOURNAL_NAME = ".unfinished"
_MOST_THREADS = 16
_SCAN_PIXELS_AT_ONCE, _IMAGE_PIXELS_AT_ONCE = 2**24, 2**22  # the general models are wider


class _Item(Protocol):
    """A frame, or what holds one."""

    @property
    def pixels(self) -> Callable[[], int]: ...


T = TypeVar("T", bound=_Item)
R = TypeVar("R")


@dataclass(frozen=True)
class Batch:
    recording: Recording
    output: Path
    settings: ScanSettings
    overwrite: bool = False
    resume: bool = False  # with `overwrite` too: carry on if there is a journal, else replace
    threads: int = 0  # 0 is one for each core
    odometry: OdometrySource = "auto"
    outputs: str = ""  # their names. Empty leaves the choice to the job.
    networks: Networks = field(default_factory=dict)  # shared by runs that differ only in sensor
    on_start: Callable[[], None] = lambda: None  # once the checks have passed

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
        room = _SCAN_PIXELS_AT_ONCE if enhancer.pipeline.sensor.is_polar else _IMAGE_PIXELS_AT_ONCE
        workers = min(threads, len(self.recording), max(room // enhancer.first_pixels, 1))
        sized = (((item, turn), item.pixels() / room) for item, turn in enhancer.turns(items))
        with closing(in_parallel(in_turn, sized, workers, threads)) as done:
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
        choices = {
            "job": job,
            "input": str(self.recording.path.resolve()),
            **self.recording.choices(),
            "outputs": self.outputs,
            "odometry": self.odometry,
        }
        return open_journal(folder, self.settings, choices, self.resume, self._contents())

    def check_unoccupied(self, journal: Journal, main_file: Path) -> None:
        """For an output in one piece. A run that began with `overwrite` resumes with it."""
        allowed = journal.began_after(main_file) if journal.resumed else self.overwrite
        check_output(self.output, (), allowed)

    def chosen(self, usual: str) -> list[Output]:
        return outputs_named(self.outputs or usual)

    def enhancer(self, outputs: list[Output]) -> Enhancer:
        sample = self.sample()
        return Enhancer(
            self.recording, self.settings, outputs, self.by_radar, sample, self.networks
        )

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
        self.on_start()
        return enhancer

    def finish(self, journal: Journal, keep_after_failures: bool) -> None:
        if not (keep_after_failures and self.recording.failures):
            journal.discard()
        self.recording.raise_failures()

    def _contents(self) -> Iterator[tuple[Path, str]]:
        """What of the recording every result depends on, each with a digest."""
        if not isinstance(self.recording, ImageFolder):
            yield from ((part, version_of(part)) for part in scan_files(self.recording))
        elif not self.by_radar:
            odometry = np.array(
                [(v.stamp, *(v.twist or (0, 0, 0))) for v in self.recording.velocities()], float
            )
            yield self.recording.path.resolve(), hashlib.sha256(odometry.tobytes()).hexdigest()


def open_journal(
    folder: Path,
    settings: ScanSettings,
    choices: Mapping[str, str],
    resume: bool,
    contents: Iterable[tuple[Path, str]] = (),
) -> Journal:
    """For a run whose results depend on the settings, the models' files and these."""
    unimportant = NetworkSettings.parameters()
    run = {name: value for name, value in settings.values().items() if name not in unimportant}
    defaults = {name: setting.default for name, setting in ScanSettings.parameters().items()}
    defaults |= dict.fromkeys(choices, "") | {"odometry": "auto"}
    models = (Path(m).expanduser() for m in (settings.despeckler.model, settings.edges.edge_model))
    digests = {m: hashlib.sha256(m.read_bytes()).hexdigest() for m in models if m.is_file()}
    return Journal(folder, {**run, **choices}, resume, defaults, digests | dict(contents))


def scan_files(recording: Recording) -> list[Path]:
    """The image files, or a bag's storage files."""
    if isinstance(recording, ImageFolder):
        return recording.files()
    paths = map(Path.resolve, recording.files())
    parts = (part for path in paths for part in (path.iterdir() if path.is_dir() else [path]))
    return sorted(part for part in parts if part.suffix.lower() in (*BAG_SUFFIXES, ZSTD))


def progress(recording: Recording) -> "tqdm[Frame]":
    """A progress bar to iterate or to update by hand. It shows only on a terminal."""
    return tqdm(recording.frames(), total=len(recording), unit="scan", disable=None)
