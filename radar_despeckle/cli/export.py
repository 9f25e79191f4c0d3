from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.training.model_output import claim_model_output
from radar_despeckle.training.networks.export_settings import ExportSettings


@click.command("export")
@click.argument("model")
@output_argument
@overwrite_option
@settings_options(ExportSettings)
def command(model: str, output: Path, overwrite: bool, **values: Any) -> None:
    """Convert a model, by bundled name or path, to ONNX for one size of image."""
    settings = ExportSettings(**values)
    with claim_model_output(output, [Path(model)], overwrite):
        from radar_despeckle.training.networks.onnx_export import export_onnx

        difference = export_onnx(model, output, settings)
    click.echo(f"Wrote {output}. ONNX Runtime reproduces it within {difference:.1e} of full scale.")
