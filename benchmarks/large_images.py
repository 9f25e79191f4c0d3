"""The commands' time and memory on images at the size limit."""

import math
import tempfile
from pathlib import Path

import numpy as np
from timing import LARGE, options_of, print_header, print_row, run_command, tiled_scan

from radar_despeckle.formats.images import write_image
from radar_despeckle.pixels import MAX_PIXELS

SIDE = math.isqrt(MAX_PIXELS)
# The command and its output, the sensor, and the pixel type. Floats get a patch of NaN.
RUNS = (
    ("despeckle out.png", "image", "uint8"),
    ("despeckle out.tif --precision fp32", "image", "float32"),
    ("despeckle out.png", "navtech", "uint8"),
    ("enhance out", "navtech", "float32"),
    ("enhance out --outputs all", "navtech", "uint8"),
    ("enhance out.mcap", "navtech", "float32"),
    ("enhance out", "navtech", "float64"),
    ("enhance out.mcap", "navtech", "float64"),
)


def measure(scratch, words, sensor, dtype):
    image = tiled_scan(SIDE).astype(dtype)
    if image.dtype.kind == "f":
        image[100:900, 200:3000] = np.nan
    for number in (2, 1):  # what one scan leaves behind adds to the next one's peak
        source = scratch / "in" / f"{number}.{'png' if dtype == 'uint8' else 'tif'}"
        write_image(source, image)
    command, output, *options = words.split()
    options += options_of(LARGE) if sensor == "navtech" else ["--sensor=image"]
    given = source if command == "despeckle" else source.parent
    used = run_command(command, given, scratch / output, *options, "--device=cpu")
    print_row(f"`{words}`", sensor, dtype, f"{used.seconds:.0f}", f"{used.mebibytes:.0f}")


def main():
    print_header("Command", "Sensor", "Pixels", "Seconds", "Peak MiB")
    for run in RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), *run)


if __name__ == "__main__":
    main()
