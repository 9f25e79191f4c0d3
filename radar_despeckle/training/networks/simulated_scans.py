"""Examples from simulated Navtech scans, whose target is the mean of endless turns."""

from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.real_scans.scores import NEPERS
from radar_despeckle.formats.atomic import atomic_output, clear_dead_staging
from radar_despeckle.navtech.simulator.receiver import BINS, SPOKES, Receiver
from radar_despeckle.navtech.simulator.scene_sets import TRAINING, simulate
from radar_despeckle.training.networks.examples import Example, random_window, supervised
from radar_despeckle.training.networks.recipe import DataSettings

TURNS = 3
SIMULATOR_VERSION = 1  # names the cache: raise it when the scenes or receivers change
FAINT_DB = (7, 15)  # over the mean count, which lies up to 2.5 dB below the mean power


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
        clear_dead_staging(path.parent)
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
        if self._settings.odd_noise and rng.random() < self._settings.odd_noise:
            noisy = (clean + _recoloured(noisy - clean, rng)).clip(0)
        if self._settings.flat_below:
            clean = _flattened(clean, self._settings.flat_below / 255)
        if count := rng.poisson(self._settings.faint_targets * clean.size / 10_000):
            noisy, clean = _with_faint_targets(noisy, clean, count, rng)
        return supervised(noisy, clean)


def _recoloured(noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With other correlations, lest the network take every departure from ours for an echo."""
    down, across = (
        np.array([side, 1, side], np.float32) for side in rng.uniform((-0.15, -0.03), (0.2, 0.15))
    )
    mixed = cv2.sepFilter2D(noise, -1, across, down / down.sum())
    white = rng.standard_normal(noise.shape, np.float32)
    return mixed + white * rng.uniform(0, 0.3 * noise.std())


def _flattened(clean: np.ndarray, height: float) -> np.ndarray:
    """Without the ripples along range that stay under `height`, and with those over twice that."""
    ripple = clean - cv2.blur(clean, (1, 49))
    nearby = cv2.dilate(abs(ripple), np.ones((9, 5), np.uint8))
    return clean - ripple * (2 - nearby / height).clip(0, 1)


def _with_faint_targets(
    noisy: np.ndarray, clean: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Adds steady reflectors a little stronger than whatever lies round them.

    They are as common in empty scenes as in crowded ones. Otherwise the network learns that an
    empty scene holds no targets, and erases the one pedestrian that it does hold.
    """
    down, across = (
        np.exp(-(((np.arange(side) - rng.uniform(0, side, (count, 1))) / blur) ** 2) / 2)
        for side, blur in zip(clean.shape, rng.uniform(0.9, 1.6, (2, count, 1)), strict=True)
    )
    heights = 10 ** (rng.uniform(*FAINT_DB, (count, 1)) / 20)
    echo = (heights * down).T @ across * np.exp(cv2.blur(clean, (5, 13)) * NEPERS)
    speckle, cosine = np.exp(noisy * NEPERS), np.cos(rng.uniform(0, np.pi, clean.shape[1]))
    measured = speckle**2 + 2 * speckle * echo * cosine + echo**2
    expected = np.exp(2 * clean * NEPERS) + echo**2
    return np.log(measured.clip(1)) / (2 * NEPERS), np.log(expected) / (2 * NEPERS)
