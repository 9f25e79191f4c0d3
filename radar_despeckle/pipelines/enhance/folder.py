"""Writes a run's files into a folder, in place of that job's earlier ones."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from itertools import dropwhile
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import (
    atomic_output,
    claim_output,
    clear_dead_staging,
    remove_files,
)
from radar_despeckle.formats.file_record import earlier_files, record_files, record_of
from radar_despeckle.formats.images import is_image, is_layered, list_images
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.navtech.output_files import write_output
from radar_despeckle.formats.navtech.recording import Frame
from radar_despeckle.pipelines.enhance.batch import Batch, progress
from radar_despeckle.pipelines.enhance.drive_files import DriveFiles
from radar_despeckle.pipelines.enhance.enhancer import Enhancer, ResultsOf
from radar_despeckle.pipelines.outputs import OUTPUTS, Output, all_or_none

Targets = Callable[[str], dict[Path, Output]]  # from a scan's name to its files


def write_folder(
    batch: Batch,
    job: str,
    targets: Targets,
    subfolders: Collection[str] = (),
    copies: Mapping[Path, Path] | None = None,
    drive: DriveFiles | None = None,
) -> None:
    """With `subfolders`, the job's earlier files in any others stay. `copies` makes it a data set.

    One image only joins what is there, and is not recorded.
    """
    recording, output, copied = batch.recording, batch.output, copies or {}
    drive = drive or DriveFiles()
    inputs, recorded = [*recording.files(), *copied.values()], not is_image(recording.path)
    with claim_output(output, folder=True):
        journal = batch.journal(job, inside=True)
        scan_names = [frame.name for frame in recording.frames()]
        scans = [path for name in scan_names for path in targets(name)]
        scans += [output / name for name in drive.names]
        names = {str(path.relative_to(output)) for path in (*scans, *copied)}
        on_record = earlier_files(output, job, inputs) if recorded else []
        earlier = [n for n in on_record if not subfolders or Path(n).parts[0] in subfolders]
        check_targets(batch, journal, [*scans, *copied, *(output / n for n in earlier)], inputs)
        if not journal.resumed:
            journal.replaces = earlier
            if copies is not None:
                _refuse_other_scans(scans, {output / name for name in earlier})
        outputs = [*targets(scan_names[0]).values(), *drive.outputs]
        enhancer = batch.start(journal, outputs, {str(path): path for path in copied.values()})
        for folder in {path.parent for path in (*scans, *copied)}:
            clear_dead_staging(folder)  # drafts lie here if it is a link to another disk
        if recorded:  # first, so that a killed run's files are known too
            record_files(output, {*on_record, *names}, record_of(job))
        drive.prepare(enhancer)
        if journal.resumed and enhancer.in_order:  # scans after a gap were made without it
            journal.forget(dropwhile(partial(_is_done, journal, targets), scan_names))
        write_scans(batch, journal, enhancer, targets, drive)
        drive.write(output, scan_names, enhancer, journal.folder)
        for target, path in copied.items():  # last, so that an SDK does not open half a sequence
            if not journal.is_done(str(path)) or not target.exists():
                with recording.skipping_failure():
                    _copy(path, target, journal)
        if recorded:
            left_over = set(journal.replaces).intersection(earlier) - names
            remove_files(output, (n for n in left_over if not journal.is_done(Path(n).name)))
            record_files(output, earlier_files(output, job, ()), record_of(job))
        batch.finish(journal, keep_after_failures=True)


def write_scans(
    batch: Batch, journal: Journal, enhancer: Enhancer, targets: Targets, drive: DriveFiles
) -> None:
    def write(frame: Frame, results_of: ResultsOf) -> None:
        files = targets(frame.name)
        if _is_done(journal, targets, frame.name):
            if enhancer.in_order or drive.names:  # what follows depends on it
                drive.note(frame, results_of(frame))
            return
        polar = enhancer.pipeline.sensor.is_polar
        same_shape = not polar or not drive.names and set(files.values()) == {OUTPUTS["polar"]}
        if same_shape and frame.path and is_layered(frame.path):
            for path, output in files.items():
                _write_layers(frame, frame.path, path, output, results_of, journal.folder)
        else:
            results = results_of(frame)
            values = all_or_none(files.values(), results)
            drive.note(frame, results)
            for path, output in files.items():
                write_output(path, output.kind, next(values), journal.folder)
        journal.mark_done(frame.name)

    for frame, written in batch.map(enhancer, write, progress(batch.recording)):
        with batch.recording.skipping_failure(frame.name):
            written.result()


def _is_done(journal: Journal, targets: Targets, name: str) -> bool:
    return journal.is_done(name) and all(map(Path.exists, targets(name)))


def _write_layers(
    frame: Frame, source: Path, target: Path, output: Output, results_of: ResultsOf, stage_in: Path
) -> None:
    """A TIFF with its pages, bands, place and no-data value kept."""
    from radar_despeckle.formats.tiff import Band, rewrite_bands  # slow to import

    def change(band: Band) -> np.ndarray:
        image = output.of(results_of(frame._replace(read=band.measured)))
        if image.shape != band.values.shape:
            raise RadarError(f"the output {output.name} cannot keep the bands of {source}")
        return band.stored(image)

    rewrite_bands(source, target, change, stage_in)


def check_targets(
    batch: Batch, journal: Journal, targets: Iterable[Path], sources: Iterable[Path]
) -> None:
    inputs = {path.resolve() for path in sources}
    for path in filter(Path.exists, targets):
        if path.resolve() in inputs:
            raise RadarError(f"writing {path} would replace an input")
        if batch.overwrite or journal.resumed:
            continue
        if journal.unfinished:
            raise RadarError(f"{path} is from an unfinished run: pass --resume or --overwrite")
        state = "its run finished, so there is nothing to resume; " if batch.resume else ""
        raise RadarError(f"{path} already exists; {state}pass --overwrite to replace it")


def _refuse_other_scans(scans: list[Path], earlier: set[Path]) -> None:
    """An SDK would take them for part of the sequence, and they are not ours to delete."""
    ours = earlier.union(scans)
    for folder in filter(Path.is_dir, {path.parent for path in scans}):
        for path in list_images(folder):
            if path not in ours:
                raise RadarError(
                    f"{path} would mix with this sequence, and is not in the record of what we "
                    "wrote: move the earlier scans away, or name another output"
                )


def _copy(path: Path, target: Path, journal: Journal) -> None:
    if not os.access(path, os.R_OK):
        raise RadarError(f"cannot read {path}")
    with atomic_output(target, journal.folder) as draft:
        shutil.copyfile(path, draft)
    journal.mark_done(str(path))
