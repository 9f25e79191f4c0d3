from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, settings_options
from radar_despeckle.cli._recording import (
    batch_of,
    batch_options,
    recording_argument,
    scan_topic_option,
    sensor_option,
)
from radar_despeckle.formats.navtech.sources import first_scan, open_recording, sensor_of
from radar_despeckle.navtech.sensors.recognition import has_radiate_shape
from radar_despeckle.navtech.settings import DespecklerSettings, NetworkSettings, SensorSettings
from radar_despeckle.pipelines.enhance.to_files import despeckle_to_files

_GEOMETRY = ("range_offset", "clockwise", "scan_period", "stamp_position")


@click.command("despeckle")
@recording_argument
@output_argument
@sensor_option
@scan_topic_option
@batch_options
@settings_options(SensorSettings, without=["sensor", *_GEOMETRY])
@settings_options(NetworkSettings)
@settings_options(DespecklerSettings)
def command(
    source: Path, output: Path, sensor: str | None, scan_topic: str, **options: Any
) -> None:
    """Despeckle one image or a folder, keeping names, shapes and pixel types."""
    recording = open_recording(source, scan_topic)
    # No metres come into despeckling, so RADIATE's shape is enough to go by.
    if not (sensor or recording.sensor) and has_radiate_shape(*first_scan(recording).shape):
        sensor = "radiate"
    batch = batch_of(recording, output, sensor=sensor or sensor_of(recording), **options)
    despeckle_to_files(batch)
    click.echo(f"Despeckled {len(recording)} {batch.settings.radar.sensor} scan(s) to {output}")
