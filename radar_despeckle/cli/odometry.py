import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.cli._recording import (
    batch_of,
    open_input,
    recording_argument,
    scan_topic_option,
    sensor_option,
)
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.navtech.settings import MountSettings, SensorSettings
from radar_despeckle.pipelines.trajectory import track


@click.command("odometry")
@recording_argument
@output_argument
@sensor_option
@scan_topic_option
@overwrite_option
@settings_options(SensorSettings, without=["sensor", "decibels"])
@settings_options(MountSettings)
def command(
    source: Path, output: Path, sensor: str | None, scan_topic: str, overwrite: bool, **values: Any
) -> None:
    """Measure the vehicle's track from the radar's scans alone.

    OUTPUT is a text file in TUM's format, with a row for each scan: time x y z qx qy qz qw.
    """
    recording, sensor = open_input(source, sensor, scan_topic)
    batch = batch_of(recording, output, sensor=sensor, odometry="radar", **values)
    with claim_output(output, recording.files(), overwrite):
        estimates = track(batch, output)
    metres = sum(math.dist(a.pose[:2], b.pose[:2]) for a, b in pairwise(estimates))
    lost = sum(not estimate.tracking for estimate in estimates[1:])
    click.echo(f"Wrote {len(estimates)} poses over {metres:.1f} m to {output}; lost in {lost}")
    recording.raise_failures()
