from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.cli._recording import recording_argument
from radar_despeckle.cli.evaluate._report import open_scans, picture_option, report, scan_options
from radar_despeckle.training.model_output import claim_model_output
from radar_despeckle.training.networks.recipe import AdaptationSettings


@click.command("adapt")
@recording_argument
@output_argument
@scan_options
@picture_option
@overwrite_option
@settings_options(AdaptationSettings)
def command(
    source: Path, output: Path, picture: Path | None, overwrite: bool, **values: Any
) -> None:
    """Adapt an SP-Net or a DGGNet to your radar, from its scans or bag alone.

    Prints the figures of `evaluate scans`, before and after, on scans that it did not learn from.
    """
    from radar_despeckle.training.networks.adaptation import adapt, losses_in_safety

    recording, sensor = open_scans(source, values)
    settings = AdaptationSettings(**values)
    with claim_model_output(output, [source, Path(settings.model)], overwrite):
        result = report(
            lambda: adapt(recording, sensor, settings, output), source, picture, overwrite
        )
    click.echo(f"Wrote {output}")
    for loss in losses_in_safety(result):
        click.echo(f"Warning: {loss}", err=True)
