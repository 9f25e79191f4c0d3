"""Traces to tiles for the road array, against the time it takes to record them at 60 km/h.

Each survey is written as MALA files, then mapped by the command in a process of its own.
Other options go to the command, as in `gpr_mosaic.py --length 100 --slices 32`.
"""

import statistics
import tempfile
from pathlib import Path

import click
from timing import print_header, print_row, run_command

from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.simulator import GnssFaults, random_road, survey


@click.command(context_settings={"ignore_unknown_options": True}, help=__doc__)
@click.option("--length", "lengths", type=float, multiple=True, default=(100.0, 1000.0))
@click.option("--repeats", default=3)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(lengths: tuple[float, ...], repeats: int, options: tuple[str, ...]) -> None:
    print_header(
        "Road", "Recorded in", "Mapped in", "Times as fast", "CPU", "Peak MiB", "MB on disk"
    )
    for length in lengths:
        road = random_road(length, seed=11, bend_radius=400.0)
        (lane,) = survey(road, lanes=1, faults=GnssFaults(jumps=0.005))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_mala(folder / "in" / "lane.rd3", lane.line)
            settings = ["--permittivity", "6", "--max-depth", "0.8", "--overwrite", *options]
            words = "mosaic", folder / "in", folder / "out", *settings
            runs = [run_command(*words) for _ in range(repeats)]
            size = sum(p.stat().st_size for p in (folder / "out").rglob("*") if p.is_file()) / 1e6
        wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
        recorded = lane.scan_times[-1] - lane.scan_times[0]
        times = f"{recorded:.1f} s", f"{wall:.1f} s", f"{recorded / wall:.1f}", f"{cpu:.1f} s"
        print_row(f"{length:,.0f} m", *times, f"{memory:,.0f}", f"{size:,.0f}")


if __name__ == "__main__":
    main()
