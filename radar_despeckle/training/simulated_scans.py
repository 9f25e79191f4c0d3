"""Examples from simulated Navtech scans, whose target is the mean of endless turns."""

from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import trange

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.navtech.simulation.clean_scan import clean_scan
from radar_despeckle.navtech.simulation.random_scenes import random_echoes, random_receiver
from radar_despeckle.navtech.simulation.receiver import BINS, SPOKES
from radar_despeckle.training.examples import Example, random_window, supervised

TURNS = 3
SIMULATOR_VERSION = 1  # names the cache: raise it when the scenes or receivers change
TRAINING, VALIDATION, TEST = range(3)  # sets of scenes that never overlap


def simulate(purpose: int, index: int, turns: int) -> np.ndarray:
    """The counts of `turns` scans of a random scene by a random receiver, then the clean scan."""
    rng = np.random.default_rng([purpose, index])
    receiver, echoes = random_receiver(rng), random_echoes(rng)
    noisy = np.rint(list(islice(receiver.turns(echoes, rng), turns)))
    return np.array([*noisy, clean_scan(receiver, echoes, rng)], np.float32)


def simulate_many(purpose: int, scenes: int, cache: Path | None = None) -> np.ndarray:
    """`simulate` for many scenes, kept in the folder `cache` if there is one."""
    path = cache and cache / f"scans-v{SIMULATOR_VERSION}-{purpose}-{scenes}.npy"
    if path and path.is_file():
        return np.load(path, mmap_mode="r")
    scans = np.empty((scenes, TURNS + 1, BINS, SPOKES), np.float16)
    for index in trange(scenes, desc="simulating", unit="scene", disable=None, leave=False):
        scans[index] = simulate(purpose, index, TURNS)
    if path:
        with atomic_output(path) as draft:
            np.save(draft, scans)
    return scans


class SimulatedScans:
    def __init__(self, scans: np.ndarray) -> None:
        self._scans = scans

    def example(self, size: int, rng: np.random.Generator) -> Example:
        rows, columns = random_window((BINS, SPOKES), size, rng)
        turns = self._scans[rng.integers(len(self._scans)), :, rows, columns]
        turns = turns[..., :: rng.choice((-1, 1))]
        noisy, clean = turns[[int(rng.integers(TURNS)), TURNS]].astype(np.float32) / 255
        return supervised(noisy, clean)
