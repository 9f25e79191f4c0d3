from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import overwrite_option, settings_options
from radar_despeckle.cli._recording import recording_argument
from radar_despeckle.cli.evaluate._report import open_scans, picture_option, report, scan_options
from radar_despeckle.evaluation.settings import ComparisonSettings


@click.command("scans")
@recording_argument
@scan_options
@picture_option
@overwrite_option
@settings_options(ComparisonSettings)
def command(source: Path, picture: Path | None, overwrite: bool, **values: Any) -> None:
    """Four figures on consecutive real scans, which have no clean reference.

    \b
    next_scan    RMS counts from the two neighbouring scans, moved onto this one
    floor_noise  standard deviation of the quietest tenth, in counts
    peak_loss    counts by which strong reflectors change
    weak_found   share of planted 9 dB targets found, at 1% false alarms
    """
    from radar_despeckle.evaluation.real_scans.working_scans import working_scans
    from radar_despeckle.evaluation.scans import compare_scans
    from radar_despeckle.evaluation.trial import USUAL_SCANS

    recording, sensor = open_scans(source, values)
    settings = ComparisonSettings(**values)
    scans = working_scans(recording, sensor, range(settings.limit or USUAL_SCANS))
    report(lambda: compare_scans(scans, settings), source, picture, overwrite)
