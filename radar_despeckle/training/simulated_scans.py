"""Examples from simulated Navtech scans, whose target is the mean of endless turns."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.navtech.simulation.clean_scan import clean_scan
from radar_despeckle.navtech.simulation.random_scenes import random_echoes, random_receiver
from radar_despeckle.navtech.simulation.receiver import BINS, SPOKES, Receiver
from radar_despeckle.training.examples import Example, random_window
from radar_despeckle.training.noise_fit import resembling
from radar_despeckle.training.recipe import DataSettings

TURNS = 3
SIMULATOR_VERSION = 1  # names the cache: raise it when the scenes or receivers change
FAINT_WINDOW, FAINT_HEIGHTS = (13, 13), (10 / 255, 28 / 255)
TRAINING, VALIDATION, TEST = range(3)  # sets of scenes that never overlap


def simulate(purpose: int, index: int, turns: int, like: Receiver | None = None) -> np.ndarray:
    """The counts of `turns` scans of a random scene by a random receiver, then the clean scan.

    The receiver has about the noise of `like`, if that is given.
    """
    rng = np.random.default_rng([purpose, index])
    receiver, echoes = random_receiver(rng), random_echoes(rng)
    receiver = resembling(like, receiver, rng) if like else receiver
    noisy = np.rint(list(islice(receiver.turns(echoes, rng), turns)))
    return np.array([*noisy, clean_scan(receiver, echoes, rng)], np.float32)


def training_scenes(count: int, like: Receiver | None = None) -> np.ndarray:
    scenes = np.empty((count, TURNS + 1, BINS, SPOKES), np.float16)
    for index in trange(count, desc="simulating", unit="scene", disable=None, leave=False):
        scenes[index] = simulate(TRAINING, index, TURNS, like)
    return scenes


def cached_training_scenes(count: int, cache: Path | None) -> np.ndarray:
    """`training_scenes`, kept in the folder `cache` if there is one."""
    if cache is None:
        return training_scenes(count)
    path = cache / f"scenes-v{SIMULATOR_VERSION}-{count}.npy"
    if not path.is_file():
        with atomic_output(path) as draft:
            np.save(draft, training_scenes(count))
    try:
        return np.load(path, mmap_mode="r")
    except (ValueError, EOFError):
        raise RadarError(f"the cached scenes {path} are damaged: delete that file") from None


class SimulatedScans:
    def __init__(self, scans: np.ndarray, settings: DataSettings) -> None:
        self._scans, self._settings = scans, settings

    def example(self, size: int, rng: np.random.Generator) -> Example:
        rows, columns = random_window((BINS, SPOKES), size, rng)
        turns = self._scans[rng.integers(len(self._scans)), :, rows, columns]
        turns = turns[..., :: rng.choice((-1, 1))]
        noisy, clean = turns[[int(rng.integers(TURNS)), TURNS]].astype(np.float32) / 255
        noisy += rng.uniform(0, self._settings.floor_wander / 255) * _drift(noisy.shape, rng)
        return Example(noisy, clean, 1 + self._settings.faint_weight * _faint_targets(clean))


def _drift(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A random field of about unit spread, too slow along range to be taken for a target."""
    rows, columns = shape
    knots = 2 + rows // int(rng.integers(8, 24)), 2 + columns // int(rng.integers(2, 12))
    field = rng.standard_normal(knots, np.float32)
    return cv2.resize(field, (columns, rows), interpolation=cv2.INTER_CUBIC)


def _faint_targets(clean: np.ndarray) -> np.ndarray:
    """1 on what stands a little above a floor with nothing strong nearby, such as a pedestrian."""
    around = cv2.blur(clean, FAINT_WINDOW)
    highest = cv2.dilate(clean, np.ones(FAINT_WINDOW, np.uint8)) - around
    faint = (highest > FAINT_HEIGHTS[0]) & (highest < FAINT_HEIGHTS[1])
    return (faint & (clean - around > highest / 2)).astype(np.float32)
