from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import overwrite_option, settings_options
from radar_despeckle.cli._recording import recording_argument
from radar_despeckle.cli.evaluate._report import picture_option, report, trial_of
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.settings import SpeckleSettings


@click.command("edges")
@recording_argument
@picture_option
@overwrite_option
@settings_options(SpeckleSettings, without=["filters"])
def command(source: Path, picture: Path | None, overwrite: bool, **values: Any) -> None:
    """The error and F-score of an edge map against the clean gradient, beside Sobel.

    INPUT is a folder of clean grey images, which get speckle, or `simulator` for simulated scans.
    """
    from radar_despeckle.evaluation.edges import compare_edges

    settings = SpeckleSettings(**values)

    def compare() -> Comparison:
        return compare_edges(trial_of(source, settings), settings.comparison)

    report(compare, source, picture, overwrite)
