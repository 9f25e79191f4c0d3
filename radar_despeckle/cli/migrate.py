"""`radar-despeckle migrate`."""

from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.gpr.settings import ImagingSettings, LineSettings


@click.command("migrate")
@click.argument("source", metavar="LINE", type=click.Path(path_type=Path))
@output_argument
@settings_options(ImagingSettings)
@settings_options(LineSettings)
@click.option("--signed", is_flag=True, help="Write the amplitude with its sign, not the envelope.")
@overwrite_option
def command(source: Path, output: Path, signed: bool, overwrite: bool, **values: Any) -> None:
    """Focus one GPR line into a section.

    OUTPUT is a .tif with a band for each channel. Its geotransform gives metres along the line and
    below the surface.
    """
    taking = LineSettings(**{name: values.pop(name) for name in LineSettings.parameters()})
    settings = ImagingSettings(**values)
    if output.suffix.lower() not in (".tif", ".tiff") or output.is_dir():
        raise RadarError(f"cannot write {output}: a section is a .tif file")
    require_gpr_extra()
    from radar_despeckle.formats.gpr import read_line
    from radar_despeckle.gpr.mapping.report import describe_ground
    from radar_despeckle.pipelines.even_line import even_line
    from radar_despeckle.pipelines.section import migrate

    line = even_line(read_line(source, taking.antenna), settings, taking.mark_spacing)
    with claim_output(output, line.files, overwrite):
        section = migrate(line, settings, envelope=not signed)
        section.write(output)
    for sentence in (*line.notes, describe_ground(section.ground)):
        click.echo(sentence)
    click.echo(
        f"Wrote {output}: {section.along[-1]:.2f} m long and {section.ground.max_depth:g} m deep."
    )
