"""A data set's sequence to a despeckled copy, which its own SDK reads."""

import os
from collections.abc import Iterator
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import LOCK_NAME
from radar_despeckle.formats.file_record import record_of
from radar_despeckle.formats.images import is_image
from radar_despeckle.formats.navtech.image_folder import Dataset
from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
from radar_despeckle.pipelines.enhance.batch import JOURNAL_NAME, Batch
from radar_despeckle.pipelines.enhance.folder import write_folder
from radar_despeckle.pipelines.outputs import OUTPUTS, Output


def enhance_to_dataset(batch: Batch) -> None:
    """The whole sequence in its own layout, with the radar's images despeckled or `fused`."""
    dataset = batch.recording
    if not isinstance(dataset, Dataset) or dataset.path.is_file():
        raise RadarError(f"{dataset.path} is not a RADIATE, Oxford, Boreas or MulRan sequence")
    root, output = dataset.root.resolve(), batch.output.resolve()
    if output.is_relative_to(root) or root.is_relative_to(output):
        raise RadarError(f"{batch.output} and the sequence {dataset.root} lie one inside the other")
    _require_native_geometry(batch)
    polar = dataset.folder.relative_to(dataset.root)
    scans = OUTPUTS["fused_polar" if batch.settings.fused else "polar"]
    views = {
        folder: _drawn_by(scans, PolarToCartesian(**batch.settings.radar.values(), **geometry))
        for folder, geometry in dataset.cartesian_folders().items()
    }

    def targets(name: str) -> dict[Path, Output]:
        cartesian = {batch.output / folder / name: view for folder, view in views.items()}
        return {batch.output / polar / name: scans, **cartesian}

    copies = {batch.output / path.relative_to(dataset.root): path for path in _other_files(dataset)}
    for name, original in dataset.implied_files().items():
        copies.setdefault(batch.output / name, original)
    write_folder(batch, "dataset", targets, copies=copies)


def _require_native_geometry(batch: Batch) -> None:
    given = {
        **batch.settings.cartesian.values(),
        "compensate_motion": batch.settings.compensate_motion,
    }
    for name, value in given.items():
        if value:
            raise RadarError(f"a data set's labels fit only its own geometry, so leave out {name}")


def _drawn_by(scans: Output, convert: PolarToCartesian) -> Output:
    return scans._replace(make=lambda _, scan: convert.process(scan))


def _other_files(dataset: Dataset) -> Iterator[Path]:
    """The sequence's files apart from its scans, their Cartesian images and our bookkeeping."""
    redrawn = {dataset.folder, *(dataset.root / folder for folder in dataset.cartesian_folders())}
    ours = {LOCK_NAME, JOURNAL_NAME, record_of("dataset")}
    for folder, subfolders, names in os.walk(dataset.root, followlinks=True):
        subfolders[:] = sorted(set(subfolders) - ours)
        for path in map(Path(folder).joinpath, sorted(set(names) - ours)):
            if not (path.parent in redrawn and is_image(path) and dataset.is_scan(path)):
                yield path
