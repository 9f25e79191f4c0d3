"""The commands, start to finish, beside the library calls that they make."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from timing import median_seconds, print_header, print_row, sequence

from radar_despeckle import Despeckler, EdgeMapper, PolarToCartesian
from radar_despeckle.formats.images import read_image
from radar_despeckle.formats.recordings import open_recording

RUNS = (("radiate", 100), ("radiate", 1000), ("oxford", 20), ("oxford", 200))


def run(*words):
    """Seconds, and peak MiB."""
    command = [sys.executable, "-m", "radar_despeckle", *map(str, words)]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, peak / 2**20


def library_seconds(sensor, scan):
    despeckle, edges = Despeckler(sensor, device="cpu"), EdgeMapper(sensor, device="cpu")
    convert = PolarToCartesian(sensor)
    return median_seconds(lambda: (convert(despeckle(scan)), convert(edges(scan))))[0]


def main():
    print_header(
        "Command", "Scans", "Seconds", "Scans a second", "Times the library calls", "Peak MiB"
    )
    seconds, memory = run("--help")
    print_row("`--help`", "", f"{seconds:.2f}", "", "", f"{memory:.0f}")
    for sensor, count in RUNS:
        files = open_recording(sequence(sensor)).files()
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "in")
            source.mkdir()
            for index in range(count):
                (source / f"{index:06}.png").symlink_to(files[index % len(files)].resolve())
            alone = library_seconds(sensor, read_image(files[0])) * count
            seconds, memory = run(
                "enhance", source, Path(scratch, "out"), "--sensor", sensor, "--device", "cpu"
            )
        figures = (
            f"{seconds:.1f}",
            f"{count / seconds:.0f}",
            f"{seconds / alone:.2f}",
            f"{memory:.0f}",
        )
        print_row("`enhance`", f"{count} {sensor}", *figures)


if __name__ == "__main__":
    main()
