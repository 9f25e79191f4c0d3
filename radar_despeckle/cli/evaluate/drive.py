from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import overwrite_option, settings_options
from radar_despeckle.cli._recording import (
    open_input,
    recording_argument,
    scan_topic_option,
    sensor_option,
)
from radar_despeckle.cli.evaluate._report import picture_option, report
from radar_despeckle.evaluation.settings import DriveSettings


@click.command("drive")
@recording_argument
@sensor_option
@scan_topic_option
@picture_option
@overwrite_option
@settings_options(DriveSettings, without=["sensor", "decibels"])
def command(
    source: Path,
    sensor: str | None,
    scan_topic: str,
    picture: Path | None,
    overwrite: bool,
    **values: Any,
) -> None:
    """Raw, simple filters, despeckled and fused, on a drive of your own.

    It needs no labels and no navigation data. A cell is lit at 15 counts above the floor.

    \b
    false_lit     percent lit of the cells that later scans find empty
    solid_lit     percent lit of the cells that they find solid
    movers_lit    percent lit of people and cars planted in one scan only
    still_error   RMS counts from the mean of other scans, while the radar stands
    object_error  the same on lit cells
    """
    from radar_despeckle.evaluation.drive.compare import compare_drive

    recording, name = open_input(source, sensor, scan_topic)
    settings = DriveSettings.of(sensor=name, **values)
    report(lambda: compare_drive(recording, settings), source, picture, overwrite)
