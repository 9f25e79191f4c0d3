"""What the commands that compare methods share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radar_despeckle.cli._options import F, settings_options
from radar_despeckle.cli._recording import open_input, scan_topic_option, sensor_option
from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.settings import SpeckleSettings
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.images import is_image, write_image
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings

if TYPE_CHECKING:
    from radar_despeckle.evaluation.trial import Trial

_LAYOUT = {"range_resolution", "azimuth_axis", "full_scale"}
picture_option = click.option(
    "--picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write every method's result for one input to this image.",
)


def scan_options(command: F) -> F:
    """The options that say how to read scans."""
    layout = settings_options(SensorSettings, without=set(SensorSettings.parameters()) - _LAYOUT)
    return sensor_option(scan_topic_option(layout(command)))


def open_scans(source: Path, values: dict[str, Any]) -> tuple[Recording, Sensor]:
    """The recording and its sensor. Takes the values of `scan_options` out of `values`."""
    recording, name = open_input(source, values.pop("sensor"), values.pop("scan_topic"))
    layout = {setting: values.pop(setting) for setting in _LAYOUT}
    return recording, Sensor(SensorSettings(**layout).changed(sensor=name))


def report(
    compare: Callable[[], Comparison], source: Path, picture: Path | None, overwrite: bool
) -> Comparison:
    """Print the table and write the picture, whose name is checked before the work starts."""
    if picture:
        if not is_image(picture):
            raise RadarError(f"--picture {picture}: name an image, such as comparison.png")
        if picture.resolve().parent == source.resolve():
            raise RadarError(f"--picture {picture} would lie among the inputs")
        click.get_current_context().with_resource(claim_output(picture, [source], overwrite))
    comparison = compare()
    click.echo(comparison.table())
    if comparison.note:
        click.echo(f"\n{comparison.note}")
    if picture:
        write_image(picture, comparison.picture())
    return comparison


def trial_of(source: Path, settings: SpeckleSettings) -> "Trial":
    from radar_despeckle.evaluation.trial import simulated_trial, speckled_trial

    if source.exists():
        return speckled_trial(source, settings)
    if str(source) == "simulator":
        return simulated_trial(settings.comparison)
    raise RadarError(f"{source} does not exist")
