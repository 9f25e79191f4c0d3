"""A recording to image files: ours, or a copy of a data set that its own SDK reads."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.formats.image_folder import Dataset
from radar_despeckle.formats.images import is_image, write_image
from radar_despeckle.formats.journal import Journal
from radar_despeckle.formats.records import Frame
from radar_despeckle.navtech.sensor_settings import SensorSettings
from radar_despeckle.pipelines.batch import Batch, progress
from radar_despeckle.pipelines.enhancer import EnhanceSettings, Products
from radar_despeckle.pipelines.polar_to_cartesian import PolarToCartesian

Make = Callable[[Products], np.ndarray]
Targets = Callable[[str], dict[Path, Make]]  # from a scan's name to its files


def enhance_to_folders(batch: Batch) -> None:
    """`polar` and `cartesian` hold the despeckled scans, and `edges` their Cartesian edge maps."""
    folders: dict[str, Make] = {
        "polar": lambda scan: scan.despeckled,
        "cartesian": lambda scan: scan.cartesian(scan.despeckled),
        "edges": lambda scan: scan.cartesian(scan.edges()),
    }
    journal = batch.journal("enhance", inside=True)
    _write_scans(
        batch,
        journal,
        lambda name: {batch.output / folder / name: make for folder, make in folders.items()},
        edges=True,
    )
    batch.finish(journal, keep_after_failures=True)


def despeckle_to_files(batch: Batch) -> None:
    """Each scan under its own name in the output folder, or one scan to the output file."""
    to_file = is_image(batch.output) and not batch.output.is_dir()
    if to_file and len(batch.recording) > 1:
        raise RadarError(
            f"{batch.output} names one image, but there are {len(batch.recording)} scans"
        )
    journal = batch.journal("despeckle", inside=not to_file)
    _write_scans(
        batch,
        journal,
        lambda name: {batch.output if to_file else batch.output / name: lambda s: s.despeckled},
    )
    batch.finish(journal, keep_after_failures=not to_file)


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
        return {batch.output / polar / name: lambda scan: scan.despeckled, **cartesian}

    copies = {batch.output / path.relative_to(dataset.root): path for path in _other_files(dataset)}
    for name, original in dataset.implied_files().items():
        copies.setdefault(batch.output / name, original)
    journal = batch.journal("dataset", inside=True)
    _check_targets(batch, journal, iter(copies))
    _write_scans(batch, journal, targets)
    for target, path in copies.items():  # last, so that an SDK does not open half a sequence
        if not journal.is_done(str(path)) or not target.exists():
            with dataset.skipping_failure():
                _copy(path, target, journal)
    batch.finish(journal, keep_after_failures=True)


def _write_scans(batch: Batch, journal: Journal, targets: Targets, edges: bool = False) -> None:
    recording = batch.recording
    _check_targets(batch, journal, (path for f in recording.frames() for path in targets(f.name)))
    enhancer = batch.start(journal, edges)

    def write(frame: Frame) -> None:
        files = targets(frame.name)
        if not (journal.is_done(frame.name) and all(map(Path.exists, files))):
            scan = Products(enhancer, frame)
            for path, image in {path: make(scan) for path, make in files.items()}.items():
                write_image(path, image, journal.folder)
            journal.mark_done(frame.name)

    for frame, written in batch.map(write, progress(recording)):
        with recording.skipping_failure(frame.name):
            written.result()


def _check_targets(batch: Batch, journal: Journal, targets: Iterator[Path]) -> None:
    inputs = {path.resolve() for path in batch.recording.files()}
    for path in filter(Path.exists, targets):
        if path.resolve() in inputs:
            raise RadarError(f"writing {path} would replace an input")
        if batch.overwrite or journal.resumed:
            continue
        if journal.unfinished:
            raise RadarError(f"{path} is from an unfinished run: pass --resume or --overwrite")
        state = "its run finished, so there is nothing to resume; " if batch.resume else ""
        raise RadarError(f"{path} already exists; {state}pass --overwrite to replace it")


def _require_native_geometry(settings: EnhanceSettings) -> None:
    for name in ("cartesian_size", "cartesian_resolution", "min_range", "compensate_motion"):
        if getattr(settings, name):
            raise RadarError(f"a data set's labels fit only its own geometry, so leave out {name}")


def _cartesian(convert: PolarToCartesian) -> Make:
    return lambda scan: convert(scan.despeckled)


def _other_files(dataset: Dataset) -> Iterator[Path]:
    """The sequence's files apart from its scans and their Cartesian images."""
    redrawn = {dataset.folder, *(dataset.root / folder for folder in dataset.cartesian_folders())}
    for folder, _, names in os.walk(dataset.root, followlinks=True):
        for path in map(Path(folder).joinpath, names):
            if not (path.parent in redrawn and is_image(path) and dataset.is_scan(path)):
                yield path


def _copy(path: Path, target: Path, journal: Journal) -> None:
    if not os.access(path, os.R_OK):
        raise RadarError(f"cannot read {path}")
    with atomic_output(target, journal.folder) as draft:
        shutil.copyfile(path, draft)
    journal.mark_done(str(path))
