from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import overwrite_option, settings_options
from radar_despeckle.cli._recording import recording_argument
from radar_despeckle.cli.evaluate._report import picture_option, report, trial_of
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.settings import SpeckleSettings


@click.command("images")
@recording_argument
@picture_option
@overwrite_option
@settings_options(SpeckleSettings)
def command(source: Path, picture: Path | None, overwrite: bool, **values: Any) -> None:
    """PSNR, SSIM, beta and ENL against a clean reference.

    INPUT is a folder of clean grey images, which get speckle, or `simulator` for simulated scans.
    """
    from radar_despeckle.evaluation.images import compare_images

    settings = SpeckleSettings(**values)

    def compare() -> Comparison:
        return compare_images(trial_of(source, settings), settings.comparison)

    report(compare, source, picture, overwrite)
