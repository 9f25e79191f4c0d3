"""Noisy slices with their clean originals, and what each action would earn at each pixel."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.evaluation.gpr.roads import Split, roads, surveyed
from radar_despeckle.gpr.median_filter import bordered
from radar_despeckle.gpr.median_filter.pixel_states import pixel_states
from radar_despeckle.gpr.median_filter.policy import ACTIONS
from radar_despeckle.gpr.median_filter.window_medians import replace_by_medians
from radar_despeckle.gpr.simulator.noise import NOISES, add_noise
from radar_despeckle.gpr.swath import Window

SIDE = 96
_ROAD_LENGTH = 14.0
_CELLS = (0.009,) * 6 + (0.012, 0.016)  # coarser cells make the finer grain of real ground
_QUALITY, _AGREEMENT, _ECONOMY = 0.5, 0.2, 0.3  # shares of the reward
_LARGEST_WINDOW_COST = 0.02
_LEAST_ERROR = (1 / 255) ** 2
_UNSEEN_ERROR = (3 / 255) ** 2
_RUINED = 300.0  # past this much regret a pixel is spoilt, and by how much matters less


class Example(NamedTuple):
    """One row for each measured pixel, in reading order."""

    states: np.ndarray
    rewards: np.ndarray
    """Pixel x action."""


def examples(split: Split, road_count: int, per_road: int, seed: int) -> Iterator[Example]:
    for road in roads(split, road_count, _ROAD_LENGTH):
        rng = np.random.default_rng([seed, road.seed])
        with surveyed(road) as mosaic:
            white = mosaic.white_levels()
            for _ in range(per_road):
                target = road.targets[rng.integers(len(road.targets))]
                centre = rng.choice(road.outline(target)) + complex(*rng.normal(0, 0.3, 2))
                depth = int((target.depth + rng.uniform(0, 0.1)) / mosaic.layout.ground.thickness)
                depth = depth if rng.random() < 0.5 else int(rng.integers(len(white)))
                depth = min(depth, len(white) - 1)
                window = Window.centred(centre, rng.choice(_CELLS), SIDE, SIDE, rng.uniform(0, 7))
                envelope = mosaic.render(window, range(depth, depth + 1))[0] / white[depth]
                if np.isfinite(envelope).mean() > 0.2:
                    clean = _varied(envelope, rng)
                    yield example(*_noisy(clean, rng))


def example(noisy: np.ndarray, clean: np.ndarray) -> Example:
    """The quality score that a person gives in the paper is computed here from `clean`."""
    padded, measured = bordered(noisy), ~np.isnan(noisy)
    outputs = np.repeat(noisy[None], len(ACTIONS), axis=0)
    for side, output in zip(ACTIONS, outputs, strict=True):
        replace_by_medians(padded, measured * side, output)
    errors = outputs - clean

    # Errors count in units of the least that the slice allows, as decibels do, so that faint
    # noise teaches as much as heavy noise. They count up to double on detail and edges.
    unit = np.square(errors[:, measured]).min(axis=0).mean()
    unit = unit + _LEAST_ERROR if unit else _UNSEEN_ERROR
    detail = np.nan_to_num(np.abs(clean - _neighbours_mean(clean)))
    quality = -np.square(errors) * (1 + np.minimum(detail / 0.05, 1)) / unit
    agreement = -np.square(outputs - _neighbours_mean(clean)) / unit
    economy = -_LARGEST_WINDOW_COST * np.square(ACTIONS / ACTIONS.max())[:, None, None]
    rewards = (_QUALITY * quality + _AGREEMENT * agreement + _ECONOMY * economy)[:, measured].T
    # What all actions share teaches nothing, and its spread would drown their differences.
    regret = rewards.max(axis=1, keepdims=True) - rewards
    rewards = -_RUINED * np.log1p(regret / _RUINED)
    return Example(pixel_states(padded)[measured], rewards.astype(np.float32))


def _neighbours_mean(image: np.ndarray) -> np.ndarray:
    ring = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.float32) / 8
    mean = cv2.filter2D(image, -1, ring)
    return np.where(np.isnan(mean), image, mean)


def _varied(envelope: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Grey levels as one user or another would set them, sometimes with hairline cracks."""
    grey = (envelope * 2 ** rng.uniform(-1, 1)) ** rng.choice([1, 1, 1, 0.7, 0.5])
    for _ in range(rng.choice([0, 0, 0, 1, 2, 3])):
        crack = np.zeros(grey.shape, np.uint8)
        start, end = rng.uniform(-SIDE / 2, 1.5 * SIDE, (2, 2))
        course = np.linspace(start, end, 6) + rng.normal(0, 3, (6, 2))
        cv2.polylines(crack, [course.astype(np.int32)], False, 1)
        contrast = 2 ** rng.uniform(-4.3, 0) * rng.normal(1, rng.choice([0, 0.1]), grey.shape)
        level = grey if rng.random() < 0.7 else np.nanmedian(grey)  # or one grey all along
        grey = np.where((crack > 0) & ~np.isnan(grey), level + contrast, grey)
    grey = grey.clip(rng.choice([0, 1 / 255, 1 / 255]), 1).astype(np.float32)
    return 1 - grey if rng.random() < 0.15 else grey


def _noisy(clean: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """None, one of the six noises, or one of them with impulses; half at the paper's level."""
    noisy = clean
    if rng.random() > 0.2:
        kinds = ["impulse" if rng.random() < 0.5 else NOISES[rng.integers(len(NOISES))]]
        if kinds != ["impulse"] and rng.random() < 0.12:
            kinds = [*kinds, "impulse"]
        for kind in kinds:
            level = 1.0 if rng.random() < 0.4 else 2 ** rng.uniform(-4, 1)
            density = rng.choice([0.2, rng.uniform(0.1, 0.6), 0.1 * 2 ** rng.uniform(-5, 0)])
            noisy = add_noise(noisy, kind, rng, 0.01 * level, 0.08 * level**2, float(density))
    if rng.random() < 0.7:
        return np.rint(noisy * 255) / 255, np.rint(clean * 255) / 255
    return noisy, clean
