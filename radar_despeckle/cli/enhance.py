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
)
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.navtech.sources import BAG_SUFFIXES, open_recording, sensor_of
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.pipelines.enhance.enhancer import OdometrySource
from radar_despeckle.pipelines.enhance.to_dataset import enhance_to_dataset
from radar_despeckle.pipelines.enhance.to_files import enhance_to_folders
from radar_despeckle.pipelines.enhance.to_video import enhance_to_video
from radar_despeckle.pipelines.outputs import OUTPUTS

_BY_SUFFIX = {**dict.fromkeys(BAG_SUFFIXES, "bag"), ".mp4": "video"}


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
    """
    to = to or _BY_SUFFIX.get(output.suffix.lower(), "images")
    if to == "video" and output.suffix.lower() != ".mp4":
        raise RadarError(f"a video's name ends in .mp4, and {output} does not")
    if options["outputs"] and to in ("dataset", "video"):
        raise RadarError(f"--outputs picks folders or a bag's topics, and this is a {to}")
    recording = open_recording(source, scan_topic, motion_topic)
    options["compensate_motion"] |= bool(motion_topic)
    batch = batch_of(recording, output, sensor=sensor or sensor_of(recording), **options)
    if to == "bag":
        from radar_despeckle.pipelines.enhance.to_bag import enhance_to_bag

        enhance_to_bag(batch, namespace)
    else:
        jobs = {
            "images": enhance_to_folders,
            "dataset": enhance_to_dataset,
            "video": enhance_to_video,
        }
        jobs[to](batch)
    click.echo(f"Enhanced {len(recording)} {batch.settings.radar.sensor} scan(s) to {output}")
