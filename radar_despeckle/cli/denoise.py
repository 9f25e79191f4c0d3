"""`radar-despeckle denoise`."""

from pathlib import Path

import click

from radar_despeckle.cli._options import input_argument, output_argument, overwrite_option
from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.gpr.settings import InspectionSettings


@click.command("denoise")
@input_argument
@output_argument
@click.option("--classic", is_flag=True, help="Use the classic adaptive median filter instead.")
@click.option(
    "--no-data",
    type=float,
    help="The value of pixels that were not measured, such as 0 in a mosaic's pictures. "
    "NaN and a GeoTIFF's own no-data value always count.",
)
@click.option(
    "--median-policy", default="", help=InspectionSettings.field("median_policy").description
)
@overwrite_option
def command(
    source: Path,
    output: Path,
    classic: bool,
    no_data: float | None,
    median_policy: str,
    overwrite: bool,
) -> None:
    """Clean a GPR slice, or any grey image, with the learned adaptive median filter.

    INPUT is an image or a folder of them. Names, shapes and pixel types are kept, and so are a
    GeoTIFF's bands and its place on the map.
    """
    if classic and median_policy:
        raise RadarError("the classic filter takes no policy: leave out one of the two options")
    require_gpr_extra()
    from radar_despeckle.gpr.median_filter import ClassicMedian, LearnedMedian
    from radar_despeckle.pipelines.denoise import denoise_files

    median = ClassicMedian() if classic else LearnedMedian(median_policy)
    written = denoise_files(source, output, median, no_data, overwrite)
    click.echo(f"Wrote {written[0]}" if source.is_file() else f"Wrote {len(written)} to {output}")
