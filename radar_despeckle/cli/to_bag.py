from collections.abc import Iterator
from pathlib import Path

import click

from radar_despeckle.cli._options import overwrite_option, settings_options
from radar_despeckle.cli._recording import (
    open_input,
    recording_argument,
    scan_topic_option,
    sensor_option,
)
from radar_despeckle.gpr.settings import LineSettings
from radar_despeckle.navtech.settings import ScanSettings
from radar_despeckle.pipelines.enhance.batch import progress


@click.command("to-bag")
@recording_argument
@click.argument("bag", type=click.Path(path_type=Path))
@sensor_option
@scan_topic_option
@settings_options(LineSettings)
@overwrite_option
def command(
    source: Path, bag: Path, sensor: str | None, scan_topic: str, overwrite: bool, **values: float
) -> None:
    """Convert a recording or a GPR survey, with its GNSS and IMU, to a bag.

    BAG becomes a sqlite3 bag folder for Humble and later, unless it ends in .mcap, .db3 or .bag.
    """
    from radar_despeckle.formats.bags.codec import Message
    from radar_despeckle.formats.bags.gpr_survey import open_gpr_survey
    from radar_despeckle.formats.bags.stream import message_stream
    from radar_despeckle.formats.bags.writer import claim_bag, codec_for, write_bag

    if survey := open_gpr_survey(source, LineSettings(**values)):
        with claim_bag(bag, survey.files(), overwrite):
            write_bag(bag, (message for message, _ in survey.messages(codec_for(bag))))
        for sentence in survey.notes():
            click.echo(sentence)
        click.echo(f"Wrote {len(survey)} GPR scan(s) of {len(survey.lines)} line(s) to {bag}")
        return

    recording, name = open_input(source, sensor, scan_topic)

    def messages() -> Iterator[Message]:
        with progress(recording) as bar:
            for message, frame in message_stream(
                recording, codec_for(bag), ScanSettings.of(sensor=name)
            ):
                bar.update(frame is not None)
                yield message

    with claim_bag(bag, recording.files(), overwrite):
        write_bag(bag, messages())
    recording.raise_failures()
    click.echo(f"Wrote {len(recording)} {name} scan(s) to {bag}")
