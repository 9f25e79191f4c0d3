from pathlib import Path

import click

from radar_despeckle.cli._recording import recording_argument, scan_topic_option
from radar_despeckle.formats.navtech.sources import open_recording, sensor_of


@click.command("identify")
@recording_argument
@scan_topic_option
def command(source: Path, scan_topic: str) -> None:
    """Print the sensor that made a recording, if its files say: gpr for a GPR survey."""
    from radar_despeckle.formats.bags.gpr_survey import is_gpr_bag, open_gpr_survey

    recording = None if open_gpr_survey(source) else open_recording(source, scan_topic)
    click.echo("gpr" if recording is None or is_gpr_bag(recording) else sensor_of(recording))
