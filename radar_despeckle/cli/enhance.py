import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from radar_despeckle.cli._options import output_argument, settings_options
from radar_despeckle.cli._recording import (
    batch_of,
    batch_options,
    recording_argument,
    scan_topic_option,
    sensor_option,
    settings_of,
)
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.images import list_images
from radar_despeckle.formats.navtech.sequences import find_sequences
from radar_despeckle.formats.navtech.sources import BAG_SUFFIXES, open_recording, sensor_of
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.pipelines.enhance.batch import Batch
from radar_despeckle.pipelines.enhance.enhancer import OdometrySource
from radar_despeckle.pipelines.enhance.sequences import Sequences
from radar_despeckle.pipelines.enhance.to_dataset import enhance_to_dataset
from radar_despeckle.pipelines.enhance.to_files import enhance_to_folders
from radar_despeckle.pipelines.enhance.to_video import enhance_to_video
from radar_despeckle.pipelines.outputs import OUTPUTS, outputs_named

log = logging.getLogger(__name__)

_BY_SUFFIX = {**dict.fromkeys(BAG_SUFFIXES, "bag"), ".mp4": "video"}
_JOBS = {"images": enhance_to_folders, "dataset": enhance_to_dataset, "video": enhance_to_video}


@click.command("enhance")
@recording_argument
@output_argument
@click.option(
    "--to",
    type=click.Choice(["images", "dataset", "bag", "video"]),
    help="What to write. By default a bag for .bag, .db3 and .mcap, a video for .mp4, else images.",
)
@click.option(
    "--outputs",
    default="",
    help=f"For folders or a bag, any of {', '.join(OUTPUTS)}, with commas between. "
    "Or all. By default folders get polar, cartesian and edges, and a bag the first six.",
)
@sensor_option
@scan_topic_option
@click.option(
    "--odometry",
    type=click.Choice(get_args(OdometrySource)),
    default="auto",
    help="Whose odometry to use. auto takes the radar's, but with --compensate-motion the "
    "recording's, if it has any.",
)
@click.option(
    "--motion-topic", default="", help="A bag's odometry or twist, to deskew and fuse by."
)
@click.option("--namespace", default="", help="Where to put our topics in a bag.")
@batch_options
@settings_options(ScanSettings, without=["sensor"])
def command(
    source: Path,
    output: Path,
    to: str | None,
    sensor: str | None,
    scan_topic: str,
    motion_topic: str,
    namespace: str,
    **options: Any,
) -> None:
    """Despeckle a recording and map its edges.

    INPUT is a RADIATE, Oxford, Boreas or MulRan sequence, a folder of scans, one scan, a ROS 1 or
    ROS 2 bag, or `simulator`. OUTPUT gets polar/, cartesian/ and edges/, or is what --to says.

    For a folder of sequences or bags, OUTPUT is a folder with an output for each: `out` gets
    out/NAME, and `out.mcap` stands for out/NAME.mcap.
    """
    kind = to or _BY_SUFFIX.get(output.suffix.lower(), "images")
    if options["outputs"] and kind in ("dataset", "video"):
        raise RadarError(f"--outputs picks folders or a bag's topics, and this is a {kind}")
    options["compensate_motion"] |= bool(motion_topic)

    def open_batch(path: Path, target: Path) -> Batch:
        recording = open_recording(path, scan_topic, motion_topic)
        return batch_of(recording, target, sensor=sensor or sensor_of(recording), **options)

    def write(batch: Batch) -> None:
        if kind == "bag":
            from radar_despeckle.pipelines.enhance.to_bag import enhance_to_bag  # slow to import

            enhance_to_bag(batch, namespace)
        else:
            _JOBS[kind](batch)
        scans = f"{len(batch.recording)} {batch.settings.radar.sensor} scan(s)"
        click.echo(f"Enhanced {scans} to {batch.output}")

    paths = find_sequences(source)
    if paths and _has_own_scans(source, lambda: open_batch(source, output)):
        log.warning(
            "%s has scans of its own, so these are left out: %s", source, ", ".join(map(str, paths))
        )
        paths = {}
    if not paths:
        return write(open_batch(source, output))
    folder, suffix = output, ".mp4" * (kind == "video")
    if _BY_SUFFIX.get(output.suffix.lower()) == kind:
        folder, suffix = output.with_suffix(""), output.suffix.lower()
    outputs = [o.name for o in outputs_named(options["outputs"])] if options["outputs"] else []
    Sequences(
        source,
        paths,
        folder,
        suffix,
        job=" ".join([kind, *outputs]),
        settings=settings_of(**options),
        choices={
            "sensor": sensor or "",
            "scan_topic": scan_topic,
            "motion_topic": motion_topic,
            "namespace": namespace,
            "odometry": options["odometry"],
        },
        overwrite=options["overwrite"],
        resume=options["resume"],
    ).enhance(open_batch, write)


def _has_own_scans(folder: Path, open_batch: Callable[[], Batch]) -> bool:
    """Whether its loose images are a recording, and not the likes of a preview."""
    try:
        return any(list_images(folder)) and open_batch().sample().size > 0
    except RadarError:
        return False
