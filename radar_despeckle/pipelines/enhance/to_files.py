"""A recording to image files: ours, or a copy of a data set that its own SDK reads."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import (
    LOCK_NAME,
    atomic_output,
    claim_output,
    clear_dead_staging,
    remove_files,
)
from radar_despeckle.formats.file_record import earlier_files, record_files, record_of
from radar_despeckle.formats.images import is_image, is_layered, list_images, write_image
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.navtech.image_folder import Dataset
from radar_despeckle.formats.navtech.recording import Frame
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.pipelines.enhance.batch import JOURNAL_NAME, Batch, progress
from radar_despeckle.pipelines.enhance.enhancer import Enhancer, EnhanceSettings, Products

Make = Callable[[Products], np.ndarray]
Targets = Callable[[str], dict[Path, Make]]  # from a scan's name to its files


def enhance_to_folders(batch: Batch) -> None:
    """`polar` and `cartesian` hold the despeckled scans, and `edges` their Cartesian edge maps."""
    folders: dict[str, Make] = {
        "polar": _despeckled,
        "cartesian": lambda scan: scan.cartesian(scan.despeckled),
        "edges": lambda scan: scan.cartesian(scan.edges()),
    }
    _write_folder(
        batch,
        "enhance",
        lambda name: {batch.output / folder / name: make for folder, make in folders.items()},
        edges=True,
    )


def despeckle_to_files(batch: Batch) -> None:
    """Each scan under its own name in the output folder, or one scan to the output file."""
    output, scans = batch.output, len(batch.recording)
    if not is_image(output) or output.is_dir():
        return _write_folder(batch, "despeckle", lambda name: {output / name: _despeckled})
    if scans > 1:
        raise RadarError(f"{output} names one image, but there are {scans} scans")
    with claim_output(output):
        journal = batch.journal("despeckle", inside=False)
        _check_targets(batch, journal, [output], batch.recording.files())
        enhancer = batch.start(journal, edges=False)
        _write_scans(batch, journal, enhancer, lambda _: {output: _despeckled})
        batch.finish(journal, keep_after_failures=False)


def enhance_to_dataset(batch: Batch) -> None:
    """The whole sequence in its own layout, with the radar's images despeckled."""
    dataset = batch.recording
    if not isinstance(dataset, Dataset) or dataset.path.is_file():
        raise RadarError(f"{dataset.path} is not a RADIATE, Oxford, Boreas or MulRan sequence")
    root, output = dataset.root.resolve(), batch.output.resolve()
    if output.is_relative_to(root) or root.is_relative_to(output):
        raise RadarError(f"{batch.output} and the sequence {dataset.root} lie one inside the other")
    _require_native_geometry(batch.settings)
    polar = dataset.folder.relative_to(dataset.root)
    views = {
        folder: _cartesian(PolarToCartesian(**batch.settings.only(SensorSettings), **geometry))
        for folder, geometry in dataset.cartesian_folders().items()
    }

    def targets(name: str) -> dict[Path, Make]:
        cartesian = {batch.output / folder / name: make for folder, make in views.items()}
        return {batch.output / polar / name: _despeckled, **cartesian}

    copies = {batch.output / path.relative_to(dataset.root): path for path in _other_files(dataset)}
    for name, original in dataset.implied_files().items():
        copies.setdefault(batch.output / name, original)
    _write_folder(batch, "dataset", targets, copies=copies)


def _write_folder(
    batch: Batch,
    job: str,
    targets: Targets,
    edges: bool = False,
    copies: Mapping[Path, Path] | None = None,
) -> None:
    """Write into a folder, which then holds this run's files in place of the job's earlier ones.

    `copies` makes it a data set. One image only joins what is there, and is not recorded.
    """
    recording, output, copied = batch.recording, batch.output, copies or {}
    inputs, recorded = [*recording.files(), *copied.values()], not is_image(recording.path)
    with claim_output(output, folder=True):
        journal = batch.journal(job, inside=True)
        scans = [path for frame in recording.frames() for path in targets(frame.name)]
        names = {str(path.relative_to(output)) for path in (*scans, *copied)}
        earlier = earlier_files(output, job, inputs) if recorded else []
        _check_targets(batch, journal, [*scans, *copied, *(output / n for n in earlier)], inputs)
        if not journal.resumed:
            journal.replaces = earlier
            if copies is not None:
                _refuse_other_scans(scans, {output / name for name in earlier})
        enhancer = batch.start(journal, edges, {str(path): path for path in copied.values()})
        for folder in {path.parent for path in (*scans, *copied)}:
            clear_dead_staging(folder)  # drafts lie here if it is a link to another disk
        if recorded:  # first, so that a killed run's files are known too
            record_files(output, {*earlier, *names}, record_of(job))
        _write_scans(batch, journal, enhancer, targets)
        for target, path in copied.items():  # last, so that an SDK does not open half a sequence
            if not journal.is_done(str(path)) or not target.exists():
                with recording.skipping_failure():
                    _copy(path, target, journal)
        if recorded:
            left_over = set(journal.replaces).intersection(earlier) - names
            remove_files(output, (n for n in left_over if not journal.is_done(Path(n).name)))
            record_files(output, earlier_files(output, job, ()), record_of(job))
        batch.finish(journal, keep_after_failures=True)


def _write_scans(batch: Batch, journal: Journal, enhancer: Enhancer, targets: Targets) -> None:
    recording = batch.recording

    def write(frame: Frame) -> None:
        files = targets(frame.name)
        if journal.is_done(frame.name) and all(map(Path.exists, files)):
            return
        same_shape = not enhancer.sensor.is_polar or set(files.values()) == {_despeckled}
        if same_shape and frame.path and is_layered(frame.path):
            for path, make in files.items():
                _write_layers(frame, frame.path, path, make, enhancer, journal.folder)
        else:
            scan = Products(enhancer, frame)
            for path, image in {path: make(scan) for path, make in files.items()}.items():
                write_image(path, image, journal.folder)
        journal.mark_done(frame.name)

    for frame, written in batch.map(write, progress(recording)):
        with recording.skipping_failure(frame.name):
            written.result()


def _write_layers(
    frame: Frame, source: Path, output: Path, make: Make, enhancer: Enhancer, stage_in: Path
) -> None:
    """A TIFF with its pages, bands, place and no-data value kept."""
    from radar_despeckle.formats.tiff import Band, rewrite_bands  # slow to import

    def change(band: Band) -> np.ndarray:
        return band.stored(make(Products(enhancer, frame._replace(read=band.measured))))

    rewrite_bands(source, output, change, stage_in)


def _check_targets(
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


def _require_native_geometry(settings: EnhanceSettings) -> None:
    for name in ("cartesian_size", "cartesian_resolution", "min_range", "compensate_motion"):
        if getattr(settings, name):
            raise RadarError(f"a data set's labels fit only its own geometry, so leave out {name}")


def _despeckled(scan: Products) -> np.ndarray:
    return scan.despeckled


def _cartesian(convert: PolarToCartesian) -> Make:
    return lambda scan: convert(scan.despeckled)


def _other_files(dataset: Dataset) -> Iterator[Path]:
    """The sequence's files apart from its scans, their Cartesian images and our bookkeeping."""
    redrawn = {dataset.folder, *(dataset.root / folder for folder in dataset.cartesian_folders())}
    ours = {LOCK_NAME, JOURNAL_NAME, record_of("dataset")}
    for folder, subfolders, names in os.walk(dataset.root, followlinks=True):
        subfolders[:] = sorted(set(subfolders) - ours)
        for path in map(Path(folder).joinpath, sorted(set(names) - ours)):
            if not (path.parent in redrawn and is_image(path) and dataset.is_scan(path)):
                yield path


def _copy(path: Path, target: Path, journal: Journal) -> None:
    if not os.access(path, os.R_OK):
        raise RadarError(f"cannot read {path}")
    with atomic_output(target, journal.folder) as draft:
        shutil.copyfile(path, draft)
    journal.mark_done(str(path))
