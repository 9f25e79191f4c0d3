"""The commands, start to finish, beside the library calls that they make."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from timing import (
    LARGE,
    city_drive,
    options_of,
    print_header,
    print_row,
    run_command,
    sequence,
    tiled_scan,
    whole_scan,
)

from radar_despeckle import Despeckler, ScanPipeline
from radar_despeckle.formats.images import read_image, write_image
from radar_despeckle.formats.navtech.image_folder import NOMINAL_PERIOD
from radar_despeckle.formats.navtech.sources import open_recording

FUSED = "--fused --outputs fused_cartesian,detections,odometry"


class Run(NamedTuple):
    words: str  # the command, its output's name and its options
    kind: str
    scans: int  # in each sequence
    sequences: int = 1


RUNS = (
    Run("enhance out", "radiate", 1),
    Run("enhance out", "radiate", 100),
    Run("enhance out", "radiate", 1000),
    Run("enhance out", "radiate", 50, sequences=10),
    Run(f"enhance out {FUSED}", "radiate", 500),
    Run("enhance out.mcap", "radiate", 300),
    Run("enhance out.bag", "radiate", 300),
    Run("despeckle out", "radiate", 1000),
    Run("enhance out", "oxford", 20),
    Run("enhance out", "oxford", 200),
    Run("enhance out", LARGE, 8),
)


def scan_files(scratch, run):
    if run.kind == LARGE:
        write_image(scratch / "large.png", tiled_scan(4096))
        return [scratch / "large.png"]
    sample = sequence(run.kind)
    # Odometry needs a drive that does not start again every few scans.
    return open_recording(city_drive() if FUSED in run.words else sample).files()


def library_calls(run):
    """What the command asks of the library for each scan. A bag also gets three more outputs."""
    if run.words.startswith("despeckle"):
        despeckle = Despeckler(run.kind, device="cpu")
        return lambda scan, _: despeckle(scan)
    if FUSED not in run.words:
        calls = whole_scan(run.kind)
        return lambda scan, _: calls(scan)
    pipeline = ScanPipeline(run.kind, device="cpu", fused=True)

    def fuse(scan, stamp):
        results = pipeline(scan, stamp)
        return results.cartesian(results.fused_scan), results.detections, results.pose

    return fuse


def library_seconds(run, files):
    """The median for a scan, after one to warm up."""
    calls, times = library_calls(run), []
    for index in range(3 if run.kind == LARGE else 60):
        scan = read_image(files[index % len(files)])
        start = time.perf_counter()
        calls(scan, (index + 1) * NOMINAL_PERIOD)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def measure(scratch, run):
    files, source, written = scan_files(scratch, run), scratch / "in", scratch / "written"
    for number in range(run.sequences):
        folder = source / str(number) if run.sequences > 1 else source
        folder.mkdir(parents=True)
        for index in range(run.scans):
            (folder / f"{index:06}.png").symlink_to(files[index % len(files)].resolve())
    command, output, *options = run.words.split()
    shown = " ".join([command, "IN", output, *options])
    options += options_of(run.kind)
    before = library_seconds(run, files)
    used = run_command(command, source, written / output, *options, "--device", "cpu")
    library, count = (before + library_seconds(run, files)) / 2, run.scans * run.sequences
    size = sum(path.stat().st_size for path in written.rglob("*") if path.is_file())
    print_row(
        f"`{shown}`",
        f"{run.sequences} x " * (run.sequences > 1) + f"{run.scans} {run.kind}",
        f"{used.seconds:.1f}",
        f"{count / used.seconds:.1f}",
        f"{used.seconds / count / library:.2f}",
        f"{used.mebibytes:.0f}",
        f"{size / count / 1e6:.2f}",
    )


def main():
    columns = "Seconds", "Scans a second", "Times the library calls", "Peak MiB", "MB a scan"
    print_header("Command", "Scans", *columns)
    used = run_command("--help")
    print_row("`--help`", "", f"{used.seconds:.2f}", "", "", f"{used.mebibytes:.0f}", "")
    for run in RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), run)


if __name__ == "__main__":
    main()
