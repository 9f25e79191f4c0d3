"""The commands, start to finish, beside the library calls that they make."""

import tempfile
from functools import partial
from pathlib import Path

from timing import (
    LARGE,
    median_seconds,
    print_header,
    print_row,
    run_command,
    sequence,
    settings_of,
    tiled_scan,
    whole_scan,
)

from radar_despeckle import Despeckler
from radar_despeckle.formats.images import read_image, write_image
from radar_despeckle.formats.navtech.sources import open_recording

RUNS = (  # the command, its output's name, the scans and their number
    ("enhance", "out", "radiate", 1),
    ("enhance", "out", "radiate", 100),
    ("enhance", "out", "radiate", 1000),
    ("enhance", "out.mcap", "radiate", 300),
    ("despeckle", "out", "radiate", 1000),
    ("enhance", "out", "oxford", 20),
    ("enhance", "out", "oxford", 200),
    ("enhance", "out", LARGE, 8),
)


def measure(scratch, command, output, kind, count):
    if kind == LARGE:
        files = [scratch / "large.png"]
        write_image(files[0], tiled_scan(4096))
    else:
        files = open_recording(sequence(kind)).files()
    source = scratch / "in"
    source.mkdir()
    for index in range(count):
        (source / f"{index:06}.png").symlink_to(files[index % len(files)].resolve())
    calls = whole_scan(kind) if command == "enhance" else Despeckler(kind, device="cpu")
    library = partial(calls, read_image(files[0]))
    timing = {"rounds": 1, "repeats": 2} if kind == LARGE else {}
    (before,) = median_seconds(library, **timing)
    options = (f"--{name.replace('_', '-')}={value}" for name, value in settings_of(kind).items())
    used = run_command(command, source, scratch / output, *options, "--device", "cpu")
    (after,) = median_seconds(library, **timing)
    rate, ratio = count / used.seconds, used.seconds / count / ((before + after) / 2)
    figures = f"{used.seconds:.1f}", f"{rate:.1f}", f"{ratio:.2f}", f"{used.mebibytes:.0f}"
    print_row(f"`{command} IN {output}`", f"{count} {kind}", *figures)


def main():
    print_header(
        "Command", "Scans", "Seconds", "Scans a second", "Times the library calls", "Peak MiB"
    )
    used = run_command("--help")
    print_row("`--help`", "", f"{used.seconds:.2f}", "", "", f"{used.mebibytes:.0f}")
    for run in RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), *run)


if __name__ == "__main__":
    main()
