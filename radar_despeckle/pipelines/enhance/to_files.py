"""A recording to a folder for each output, or to its despeckled scans alone."""

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.images import is_image
from radar_despeckle.formats.navtech.output_files import file_name
from radar_despeckle.pipelines.enhance.batch import Batch
from radar_despeckle.pipelines.enhance.drive_files import WHOLE_DRIVE, DriveFiles
from radar_despeckle.pipelines.enhance.folder import check_targets, write_folder, write_scans
from radar_despeckle.pipelines.outputs import OUTPUTS


def enhance_to_folders(batch: Batch) -> None:
    outputs = batch.chosen("polar,cartesian,edges")
    each_scan = [output for output in outputs if output.name not in WHOLE_DRIVE]
    drive = DriveFiles(outputs, polar=batch.settings.radar.sensor != "image")
    write_folder(
        batch,
        "enhance",
        lambda name: {batch.output / o.name / file_name(o.kind, name): o for o in each_scan},
        subfolders=[*(output.name for output in outputs), *drive.names],
        drive=drive,
    )


def despeckle_to_files(batch: Batch) -> None:
    """Each scan under its own name in the output folder, or one scan to the output file."""
    output, scans, despeckled = batch.output, len(batch.recording), OUTPUTS["polar"]
    if not is_image(output) or output.is_dir():
        return write_folder(batch, "despeckle", lambda name: {output / name: despeckled})
    if scans > 1:
        raise RadarError(f"{output} names one image, but there are {scans} scans")
    with claim_output(output):
        journal = batch.journal("despeckle", inside=False)
        check_targets(batch, journal, [output], batch.recording.files())
        enhancer = batch.start(journal, [despeckled])
        write_scans(batch, journal, enhancer, lambda _: {output: despeckled}, DriveFiles())
        batch.finish(journal, keep_after_failures=False)
