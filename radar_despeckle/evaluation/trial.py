"""Noisy images with their clean originals, and methods compared on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.baselines import tuned
from radar_despeckle.evaluation.baselines.filters import Filter
from radar_despeckle.evaluation.clean_images import read_clean_images
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.real_scans.working_scans import WORKING_GRID
from radar_despeckle.evaluation.settings import ComparisonSettings, SpeckleSettings
from radar_despeckle.navtech.simulator.scene_sets import TEST, simulate
from radar_despeckle.navtech.simulator.speckle import in_eight_bits, speckle

USUAL_SCANS = 20
SMALLEST_SIDE = 16
Measure = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class Trial:
    """Noisy and clean images, with what it takes to denoise that kind."""

    pairs: list[tuple[np.ndarray, np.ndarray]]
    layout: dict[str, Any]
    model_suffix: str
    filters: list[dict[str, Filter]]


def speckled_trial(images: Path, settings: SpeckleSettings) -> Trial:
    rng = np.random.default_rng(0)
    spread = (settings.spread, settings.spread) if settings.spread else None
    pairs = []
    for clean in read_clean_images(images, settings.comparison.limit):
        if min(clean.shape) < SMALLEST_SIDE:
            raise RadarError(f"{images} has an image under {SMALLEST_SIDE} pixels a side")
        noisy = clean * speckle(clean.shape, settings.looks, rng, spread)
        pairs.append((in_eight_bits(noisy) if settings.eight_bit else noisy, clean))
    sample = speckle((512, 512), settings.looks, rng, spread)
    filters = [tuned.for_speckle(sample, strength) for strength in tuned.STRENGTHS]
    return Trial(pairs, {"sensor": "image"}, "", filters)


def simulated_trial(settings: ComparisonSettings) -> Trial:
    """Scenes and receivers that training never sees."""
    pairs = []
    for index in range(settings.limit or USUAL_SCANS):
        noisy, clean = simulate(TEST, index, turns=1) / 255
        pairs.append((noisy, clean))
    return Trial(pairs, WORKING_GRID, "-navtech", [tuned.for_scans(s) for s in tuned.STRENGTHS])


def compared(
    methods: dict[str, Filter],
    measures: dict[str, Measure],
    pairs: Sequence[tuple[np.ndarray, np.ndarray]],
) -> Comparison:
    figures = {name: dict.fromkeys(measures, 0.0) for name in methods}
    samples = {"Clean": pairs[0][1]}
    for noisy, clean in tqdm(pairs, unit="image", leave=False, disable=None):
        for name, method in methods.items():
            result = method(noisy)
            samples.setdefault(name, result)
            for column, measure in measures.items():
                figures[name][column] += measure(result, clean) / len(pairs)
    return Comparison(figures, samples)


def model_name(model: str) -> str:
    return Path(model).name


def chained(first: Filter, second: Filter) -> Filter:
    return lambda image: second(first(image))
