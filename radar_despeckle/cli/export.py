from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.cli._recording import open_input, scan_topic_option
from radar_despeckle.formats.navtech.sources import first_scan
from radar_despeckle.training.export.settings import ExportSettings
from radar_despeckle.training.model_output import claim_model_output


@click.command("export")
@click.argument("model")
@output_argument
@click.option(
    "--like",
    type=click.Path(path_type=Path),
    help="A scan or a recording, whose layout the graph takes and on which it is checked.",
)
@scan_topic_option
@overwrite_option
@settings_options(ExportSettings)
def command(
    model: str, output: Path, like: Path | None, scan_topic: str, overwrite: bool, **values: Any
) -> None:
    """Convert a model, by bundled name or path, to ONNX for one sensor or size of image."""
    scan = None
    if like:
        given = None if values["sensor"] == "auto" else values["sensor"]
        recording, values["sensor"] = open_input(like, given, scan_topic)
        scan = first_scan(recording)
    settings = ExportSettings(**values)
    with claim_model_output(output, [Path(model), *([like] if like else [])], overwrite):
        from radar_despeckle.training.export.onnx_file import export_onnx

        counts = export_onnx(model, output, settings, scan)
    click.echo(f"Wrote {output}. ONNX Runtime gives our result within {counts:.2f} counts of 255.")
