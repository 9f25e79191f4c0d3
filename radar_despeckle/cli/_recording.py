"""What the commands that read scans share."""

from pathlib import Path
from typing import Any, get_args

import click

from radar_despeckle.cli._options import F, overwrite_option
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.formats.navtech.sources import open_recording, sensor_of
from radar_despeckle.navtech.settings import ScanSettings, SensorName
from radar_despeckle.pipelines.enhance.batch import Batch

# Not required to exist, because `simulator` is a recording too.
recording_argument = click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
sensor_option = click.option(
    "--sensor",
    type=click.Choice(get_args(SensorName)),
    help="What made the scans. Needed only where the files do not say.",
)
scan_topic_option = click.option(
    "--scan-topic", default="", help="In a bag with several image topics, the one with the scans."
)


def open_input(source: Path, sensor: str | None, scan_topic: str = "") -> tuple[Recording, str]:
    """The recording, and the name of its sensor."""
    recording = open_recording(source, scan_topic)
    return recording, sensor or sensor_of(recording)


def batch_options(command: F) -> F:
    """The options that `batch_of` takes, beside the settings."""
    threads = click.option(
        "--threads",
        type=click.IntRange(0, 256),
        default=0,
        help="CPU threads. 0 is each core, up to 16.",
    )
    resume = click.option("--resume", is_flag=True, help="Carry on with an interrupted run.")
    return overwrite_option(resume(threads(command)))


def settings_of(**options: Any) -> ScanSettings:
    """Raises if the options contradict each other, or a setting is out of range."""
    if options.get("overwrite") and options.get("resume"):
        raise RadarError("--overwrite starts again and --resume carries on: choose one")
    return ScanSettings(**{n: options[n] for n in ScanSettings.parameters() if n in options})


def batch_of(recording: Recording, output: Path, **options: Any) -> Batch:
    settings = ScanSettings.parameters()
    others = {name: value for name, value in options.items() if name not in settings}
    return Batch(recording, output, settings_of(**options), **others)
