"""`radar-despeckle mosaic`."""

from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.gpr.settings import PictureSettings, SurveySettings


@click.command("mosaic")
@click.argument("source", metavar="SURVEY", type=click.Path(exists=True, path_type=Path))
@output_argument
@settings_options(SurveySettings)
@click.option(
    "--pictures",
    "planes",
    type=click.Choice(["xy", "xz", "yz"], case_sensitive=False),
    multiple=True,
    help="Also cut the road into 8-bit pictures in this plane, with x along it. Repeatable.",
)
@settings_options(PictureSettings)
@overwrite_option
def command(
    source: Path, output: Path, planes: tuple[str, ...], overwrite: bool, **values: Any
) -> None:
    """Map a GPR survey as GeoTIFF tiles, with a band for each depth.

    SURVEY is a folder of lines, or one line. Open OUTPUT/mosaic.vrt to see all the tiles.
    """
    cutting = PictureSettings(**{name: values.pop(name) for name in PictureSettings.parameters()})
    settings = SurveySettings(**values)
    require_gpr_extra()
    from radar_despeckle.formats.gpr import read_survey
    from radar_despeckle.formats.maps.folder import PICTURES_NAME, replacing_mosaic
    from radar_despeckle.pipelines.mosaic import Mosaic
    from radar_despeckle.pipelines.mosaic_pictures import write_pictures
    from radar_despeckle.pipelines.survey import build_mosaic, write_mosaic

    lines = read_survey(source)
    inputs = [source, *(file for line in lines for file in line.files)]
    with replacing_mosaic(output, inputs, overwrite) as draft, Mosaic(draft, create=True) as mosaic:
        report = build_mosaic(lines, mosaic, settings, progress=True)
        pictures = write_pictures(mosaic, draft / PICTURES_NAME, planes, cutting) if planes else 0
        summary = write_mosaic(mosaic, report, progress=True)
        written = f"{len(mosaic.tiles()):,} tiles"
        if planes:
            written += f" and {pictures:,} pictures"
    click.echo("\n".join([*summary, f"Wrote {written} to {output}."]))
