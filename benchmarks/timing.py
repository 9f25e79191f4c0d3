"""What the benchmarks share. Peers take turns with us, so that both meet the same machine."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from radar_despeckle.formats.recordings import first_scan, open_recording


def median_seconds(*calls: Callable[[], object], rounds: int = 5, repeats: int = 6) -> list[float]:
    """Each call's median time, over `rounds` turns of `repeats` calls after one to warm up."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, samples in zip(calls, times, strict=True):
            time.sleep(0.05)  # the last library's threads spin for a while
            call()
            for _ in range(repeats):
                start = time.perf_counter()
                call()
                samples.append(time.perf_counter() - start)
    return [statistics.median(samples) for samples in times]


def sequence(sensor: str) -> Path:
    """The real sample of `radiate` or `oxford`."""
    if "RADAR_DESPECKLE_DATA" not in os.environ:
        raise SystemExit("set RADAR_DESPECKLE_DATA to the folder of real recordings")
    name = {"radiate": "radiate/tiny_foggy", "oxford": "oxford"}[sensor]
    return Path(os.environ["RADAR_DESPECKLE_DATA"], "navtech", name)


def sample_scan(sensor: str) -> np.ndarray:
    return first_scan(open_recording(sequence(sensor)))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
