"""What the benchmarks share. Peers take turns with us, so that both meet the same machine."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import radar_despeckle
from radar_despeckle.formats.navtech.sources import first_scan, open_recording

radar_despeckle.tune_allocators()  # as the commands and the nodes do
LARGE = "4096 x 4096"


def settings_of(kind: str) -> dict[str, object]:
    """For scans of `radiate`, `oxford` or `LARGE`."""
    if kind != LARGE:
        return {"sensor": kind}
    return {"sensor": "navtech", "range_resolution": 0.173611, "azimuth_axis": "columns"}


def options_of(kind: str) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings_of(kind).items()]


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


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float  # at the peak


def run_command(*words: object) -> Usage:
    """A `radar-despeckle` command in a process of its own, start-up included."""
    command = [sys.executable, "-m", "radar_despeckle", *map(str, words)]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        # Sampled, because the kernel's own peak counts the parent's memory too.
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        usage = Usage(time.perf_counter() - start, sum(process.cpu_times()[:2]), peak / 2**20)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return usage


def whole_scan(kind: str, **settings: object) -> Callable[[np.ndarray], object]:
    """The library calls that despeckle a scan, map its edges, and draw both from above."""
    pipeline = radar_despeckle.ScanPipeline(**{"device": "cpu", **settings_of(kind), **settings})

    def run(scan: np.ndarray) -> object:
        results = pipeline.begin(scan, None)
        return results.cartesian(results.despeckled_scan), results.cartesian(results.edge_scan)

    return run


def sequence(sensor: str) -> Path:
    """The real sample of `radiate` or `oxford`."""
    if "RADAR_DESPECKLE_DATA" not in os.environ:
        raise SystemExit("set RADAR_DESPECKLE_DATA to the folder of real recordings")
    name = {"radiate": "radiate/tiny_foggy", "oxford": "oxford"}[sensor]
    return Path(os.environ["RADAR_DESPECKLE_DATA"], "navtech", name)


def city_drive() -> Path:
    """RADIATE's long drive, for what depends on earlier scans."""
    return sequence("radiate").with_name("city_drive")


def sample_scan(sensor: str) -> np.ndarray:
    return first_scan(open_recording(sequence(sensor)))


def tiled_scan(side: int) -> np.ndarray:
    return np.tile(sample_scan("radiate"), (11, 15))[:side, :side].copy()


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
