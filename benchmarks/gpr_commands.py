"""`migrate` and `denoise` on small and large inputs, each in a process of its own."""

import statistics
import tempfile
from pathlib import Path

import click
import numpy as np
from timing import print_header, print_row, run_command

from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.formats.images import write_image
from radar_despeckle.gpr.simulator import Array, Drive, random_road, record


def lines(folder: Path) -> list[tuple[str, list[object], str]]:
    jobs = []
    for length, channels in ((10, 1), (1000, 1), (100, 22)):
        drive = Drive(((0, 0), (length / 10, length)))
        path = folder / f"{length}x{channels}.rd3"
        write_mala(path, record(random_road(length, seed=12), drive, Array(channels=channels)).line)
        for suffix in (".tif", ".png"):
            name = f"`migrate`, {length:,} m of {channels} channel{'s' * (channels > 1)}"
            jobs.append((f"{name}, to {suffix}", ["migrate", path], suffix))
    return jobs


def images(folder: Path) -> list[tuple[str, list[object], str]]:
    jobs, rng = [], np.random.default_rng(12)
    for side in (512, 4096):
        waves = 128 + 60 * np.outer(*np.sin(np.arange(side) / [[23], [37]]))
        noisy = rng.normal(waves, 30).clip(0, 255).astype(np.uint8)
        write_image(path := folder / f"{side}.png", noisy)
        jobs.append((f"`denoise`, {side} x {side}", ["denoise", path], ".png"))
    return jobs


@click.command(help=__doc__)
@click.option("--repeats", default=3)
def main(repeats: int) -> None:
    print_header("Command", "Time", "CPU", "Peak MiB", "MB on disk")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, words, suffix in (*lines(folder), *images(folder)):
            output = folder / f"output{suffix}"
            runs = [run_command(*words, output, "--overwrite") for _ in range(repeats)]
            wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
            size = output.stat().st_size / 1e6
            print_row(title, f"{wall:.1f} s", f"{cpu:.1f} s", f"{memory:,.0f}", f"{size:,.1f}")


if __name__ == "__main__":
    main()
