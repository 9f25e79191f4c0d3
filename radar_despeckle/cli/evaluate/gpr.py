"""`radar-despeckle evaluate gpr`."""

from typing import Any

import click

from radar_despeckle.cli._options import settings_options
from radar_despeckle.evaluation.settings import GprEvaluationSettings
from radar_despeckle.gpr.extra import require_gpr_extra


@click.command("gpr")
@settings_options(GprEvaluationSettings)
def command(**values: Any) -> None:
    """The GPR median filter and crack finder, on simulated roads kept out of training.

    Prints PSNR gains beside other filters, windows evaluated, and cracks found and false alarms.
    """
    settings = GprEvaluationSettings(**values)
    require_gpr_extra()
    from radar_despeckle.evaluation.gpr.tables import tables

    for table in tables(settings):
        click.echo(table + "\n")
