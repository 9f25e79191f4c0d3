import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

from radar_despeckle.cli._options import settings_options
from radar_despeckle.cli._recording import open_input, scan_topic_option, sensor_option
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.file_record import record_of, recorded_files
from radar_despeckle.formats.images import write_image
from radar_despeckle.formats.maps.folder import INDEX_NAME, replacing_mosaic, updating_files
from radar_despeckle.formats.navtech import simulated_drive
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.navtech.settings import ScanSettings


@click.command("demo")
@click.option(
    "--source",
    type=click.Path(path_type=Path),
    default=simulated_drive.NAME,
    help="A recording to play instead of the simulated drive.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo_output",
    show_default=True,
    help="The folder for the pictures. Those of an earlier demo are replaced.",
)
@click.option(
    "--scans", type=click.IntRange(1), default=20, show_default=True, help="Most scans to play."
)
@sensor_option
@scan_topic_option
@settings_options(
    ScanSettings, without=set(ScanSettings.parameters()) - {"device", "range_resolution"}
)
def command(
    source: Path, output: Path, scans: int, sensor: str | None, scan_topic: str, **settings: object
) -> None:
    """Run the real nodes on a simulated drive, and write a before and after picture.

    With the simulator, a GPR survey is then mapped and reported too. --source gpr_simulator does
    only that.
    """
    if importlib.util.find_spec("rclpy") is None:
        raise RadarError(
            'the demo needs ROS 2: source it, or run pip install ".[ros]" in the clone'
        )
    from radar_despeckle.formats.bags import gpr_survey
    from radar_despeckle.nodes._demo.navtech import run_radar_demo

    click.get_current_context().with_resource(claim_output(output, folder=True))
    if str(source) == gpr_survey.SIMULATOR:
        require_gpr_extra(drawing=True)
        return _map_survey(output)
    if gpr_survey.open_gpr_survey(source):
        raise RadarError(f"{source} is a GPR survey: map it with radar-despeckle mosaic")
    recording, name = open_input(source, sensor, scan_topic)
    scans = min(scans, len(recording))
    click.echo(f"Playing {scans} {name} scans through the nodes...")
    result = run_radar_demo(recording, ScanSettings.of(sensor=name, **settings), scans)
    _write_picture(output / "radar.png", result.picture)
    for topic, latencies in result.latencies.items():
        middle = sorted(latencies)[len(latencies) // 2]
        click.echo(
            f"{topic}: {len(latencies)} of {scans}, latency {1000 * middle:.0f} ms median, "
            f"{1000 * max(latencies):.0f} ms worst"
        )
    click.echo(f"Wrote {output / 'radar.png'}")
    if isinstance(recording, simulated_drive.SimulatedDrive):
        try:
            require_gpr_extra(drawing=True)
        except RadarError as error:
            click.echo(f"No GPR survey was mapped. {error}")
        else:
            _map_survey(output)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that replaces an earlier demo's file, and sets anyone else's aside."""
    folder, record = path.parent, record_of("demo")
    with updating_files(folder, [path.name], recorded_files(folder, record), record) as draft:
        yield draft / path.name


def _write_picture(path: Path, picture: np.ndarray) -> None:
    with _replacing(path) as draft:
        write_image(draft, picture)


def _map_survey(output: Path) -> None:
    from radar_despeckle.nodes._demo.gpr import run_gpr_demo
    from radar_despeckle.pipelines.report import write_report

    with replacing_mosaic(output / "gpr") as draft:
        click.echo("Playing a simulated GPR survey through the mosaicker...")
        picture = run_gpr_demo(draft)
    _write_picture(output / "gpr.png", picture)
    click.echo(f"Wrote {output / 'gpr.png'}, and {output / 'gpr' / INDEX_NAME} for QGIS")
    with _replacing(output / "report.html") as draft:
        write_report(output / "gpr", draft, "A simulated road")
    click.echo(f"Wrote {output / 'report.html'}: open it in a browser")
