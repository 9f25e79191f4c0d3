from pathlib import Path

import click

from radar_despeckle.cli._recording import open_input, recording_argument, scan_topic_option


@click.command("identify")
@recording_argument
@scan_topic_option
def command(source: Path, scan_topic: str) -> None:
    """Print the sensor that made a recording, if its files say."""
    click.echo(open_input(source, None, scan_topic)[1])
