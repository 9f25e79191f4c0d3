"""Traces to tiles for the road array, against the time it takes to record them at 60 km/h.

Each survey is written as MALA files, then mapped by the command in a process of its own.
Other options go to the command, as in `gpr_mosaic.py --length 100 --slices 32`.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.simulator import GnssFaults, random_road, survey


def run_command(folder: Path, options: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes, start-up included."""
    command = [sys.executable, "-m", "radar_despeckle", "mosaic", folder / "in", folder / "out"]
    began = time.perf_counter()
    with subprocess.Popen([*command, "--overwrite", *options], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("the command failed")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@click.command(context_settings={"ignore_unknown_options": True}, help=__doc__)
@click.option("--length", "lengths", type=float, multiple=True, default=(100.0, 1000.0))
@click.option("--repeats", default=3)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(lengths: tuple[float, ...], repeats: int, options: tuple[str, ...]) -> None:
    print("| Road | Recorded in | Mapped in | Times as fast | CPU | Peak memory | On disk |")
    print("|---|---|---|---|---|---|---|")
    for length in lengths:
        road = random_road(length, seed=11, bend_radius=400.0)
        (lane,) = survey(road, lanes=1, faults=GnssFaults(jumps=0.005))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_mala(folder / "in" / "lane.rd3", lane.line)
            settings = ["--permittivity", "6", "--max-depth", "0.8", *options]
            runs = [run_command(folder, settings) for _ in range(repeats)]
            size = sum(path.stat().st_size for path in (folder / "out").iterdir()) / 2**20
        wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
        recorded = lane.scan_times[-1] - lane.scan_times[0]
        print(
            f"| {length:,.0f} m | {recorded:.1f} s | {wall:.1f} s | {recorded / wall:.1f} "
            f"| {cpu:.1f} s | {memory:,.0f} MB | {size:,.0f} MB |"
        )


if __name__ == "__main__":
    main()
