"""`radar-despeckle report`."""

from pathlib import Path

import click

from radar_despeckle.cli._options import output_argument, overwrite_option
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.gpr.extra import require_gpr_extra


@click.command("report")
@click.argument(
    "source", metavar="MOSAIC", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@output_argument
@click.option("--title", default="", help="The page's heading. By default, the folder's name.")
@overwrite_option
def command(source: Path, output: Path, title: str, overwrite: bool) -> None:
    """Write a GPR mosaic as one page to hand to a client.

    MOSAIC is a folder from `mosaic` or the node. OUTPUT is an .html file that needs no other: the
    track, depth slices, sections, the cracks with their CSV, and what was assumed or left out.
    """
    if output.suffix.lower() not in (".html", ".htm"):
        raise RadarError(f"cannot write {output}: a report is an .html file")
    require_gpr_extra(drawing=True)
    from radar_despeckle.formats.maps.folder import STORE_NAME
    from radar_despeckle.pipelines.report import write_report

    with claim_output(output, [source / STORE_NAME], overwrite):
        sites = write_report(source, output, title, progress=True)
    counts = {"sites": len(sites), "sheets": sum(len(site.sheets) for site in sites)}
    if not all(site.no_search for site in sites):
        counts["cracks"] = sum(len(site.cracks) for site in sites)
    listed = ", ".join(f"{name}: {count:,}" for name, count in counts.items())
    click.echo(f"Wrote {output}, {output.stat().st_size / 1e6:.1f} MB ({listed}).")
