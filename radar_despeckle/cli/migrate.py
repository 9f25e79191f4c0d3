"""`radar-despeckle migrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.gpr.settings import ImagingSettings, LineSettings

if TYPE_CHECKING:
    from radar_despeckle.pipelines.section import Section


@click.command("migrate")
@click.argument("source", metavar="LINE", type=click.Path(path_type=Path))
@output_argument
@settings_options(ImagingSettings)
@settings_options(LineSettings)
@click.option("--signed", is_flag=True, help="Write the amplitude with its sign, not the envelope.")
@click.option(
    "--as-recorded",
    is_flag=True,
    help="Do not focus. Amplitudes keep their sign, and their background unless "
    "--background-scans is given.",
)
@overwrite_option
def command(
    source: Path, output: Path, signed: bool, as_recorded: bool, overwrite: bool, **values: Any
) -> None:
    """Focus one GPR line into a section.

    OUTPUT is a .png to look at, with axes in metres and a gain that shows every depth. Or it is a
    .tif of the values, with a band for each channel and metres in its geotransform.
    """
    given = click.get_current_context().get_parameter_source("background_scans")
    if as_recorded and given is ParameterSource.DEFAULT:
        values["background_scans"] = 0
    taking = LineSettings(**{name: values.pop(name) for name in LineSettings.parameters()})
    settings = ImagingSettings(**values)
    if output.suffix.lower() not in (".png", ".tif", ".tiff") or output.is_dir():
        raise RadarError(f"cannot write {output}: a section is a .tif or .png file")
    picture = output.suffix.lower() == ".png"
    require_gpr_extra(drawing=picture)
    from radar_despeckle.formats.gpr import read_line
    from radar_despeckle.gpr.mapping.report import describe_ground
    from radar_despeckle.pipelines.even_line import even_line
    from radar_despeckle.pipelines.radargram import radargram
    from radar_despeckle.pipelines.section import migrate

    line = even_line(read_line(source, taking.antenna), settings, taking.mark_spacing)
    with claim_output(output, line.files, overwrite):
        section = radargram(line, settings) if as_recorded else migrate(line, settings, not signed)
        if picture:
            _draw(section, output, f"{source.name}, {'as recorded' if as_recorded else 'focused'}")
        else:
            section.write(output)
    for sentence in (*line.notes, describe_ground(section.ground), *section.assumptions):
        click.echo(sentence)
    click.echo(
        f"Wrote {output}: {section.along[-1]:.2f} m long and {section.ground.max_depth:g} m deep."
    )


def _draw(section: "Section", output: Path, title: str) -> None:
    from radar_despeckle.formats.maps.section_picture import write_section_picture

    channels = dict(zip(section.channels, section.image, strict=True))
    shown = write_section_picture(output, channels, section.along, section.ground, title)
    if len(shown) < len(channels):
        numbers = ", ".join(map(str, shown))
        click.echo(f"Shown are channels {numbers} of {len(channels)}; --channel picks any one.")
