"""The report's time, memory and size for long roads.

One simulated 30 m stretch is focused, and then laid again and again along a winding road.
A kilometre takes 0.4 GB in the temporary folder.
"""

import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import click
import numpy as np
from timing import print_header, print_row, run_command

from radar_despeckle.gpr.mapping.report import Report
from radar_despeckle.gpr.simulator import random_road, survey
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import temporary_mosaic, write_mosaic

STRETCH, STEP = 30.0, 0.025


def write_long_mosaic(folder: Path, length: float) -> None:
    road = random_road(STRETCH, seed=1)
    (lane,) = survey(road, lanes=1)
    station = np.arange(0, length + STRETCH, STEP)
    heading = 0.9 * np.sin(station / 700) + 0.4 * np.sin(station / 170)
    position = road.origin + np.cumsum(STEP * np.exp(1j * heading))
    with (
        temporary_mosaic([lane.line], permittivity=6.0, max_depth=0.8) as short,
        Mosaic(folder, create=True) as mosaic,
    ):
        mosaic.begin(short.layout)
        swaths, start = cycle(short.store.every()), 0
        while station[start] < length:
            swath = next(swaths)
            scans = slice(start, start + len(swath.position))
            mosaic.add([replace(swath, position=position[scans], heading=heading[scans])])
            start = scans.stop - 1
        placed = Report("the simulator", False, scans_placed=start, distance=station[start])
        write_mosaic(mosaic, placed)


@click.command(help=__doc__)
@click.option("--length", "lengths", type=float, multiple=True, default=(100.0, 1000.0))
def main(lengths: tuple[float, ...]) -> None:
    print_header("Road", "Cracks", "Written in", "CPU", "Peak MiB", "Page MB")
    for length in lengths:
        with tempfile.TemporaryDirectory() as name:
            folder, page = Path(name) / "mosaic", Path(name) / "report.html"
            write_long_mosaic(folder, length)
            wall, cpu, memory = run_command("report", folder, page)
            with Mosaic(folder) as mosaic:
                cracks = len(mosaic.cracks())
            figures = f"{wall:.1f} s", f"{cpu:.1f} s", f"{memory:,.0f}"
            size = f"{page.stat().st_size / 1e6:.1f}"
            print_row(f"{length:,.0f} m", f"{cracks:,}", *figures, size)


if __name__ == "__main__":
    main()
