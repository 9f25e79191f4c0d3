"""`evaluate scans`: a model beside the classical filters, on recorded scans."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from radar_despeckle.evaluation.baselines import tuned
from radar_despeckle.evaluation.baselines.filters import Filter, gaussian
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.real_scans.neighbours import neighbour_means
from radar_despeckle.evaluation.real_scans.scores import ScanScorer
from radar_despeckle.evaluation.real_scans.working_scans import WORKING_GRID, as_counts
from radar_despeckle.evaluation.settings import ComparisonSettings
from radar_despeckle.evaluation.trial import model_name
from radar_despeckle.navtech.stages.despeckler import Despeckler

_BEST_BLUR = 0.7  # the sigma that finds most weak targets


def compare_scans(scans: Sequence[np.ndarray], settings: ComparisonSettings) -> Comparison:
    """For consecutive uint8 scans on the working grid."""
    keys, model = tuned.chosen(settings.filters), settings.model or "spnet-navtech"
    filters = tuned.for_scans(strength=1.0) | {"gaussian": partial(gaussian, pixels=_BEST_BLUR)}
    methods = {"Nothing": np.copy} | {tuned.NAMES[key]: _on_counts(filters[key]) for key in keys}
    methods[model_name(model)] = working_despeckler(model, settings.device)
    score = ScanScorer(scans, neighbour_means(scans))
    return Comparison(
        {name: score(method) for name, method in tqdm(methods.items(), leave=False, disable=None)},
        {name: method(scans[0]) for name, method in methods.items()},
    )


def working_despeckler(model: str, device: str) -> Despeckler:
    layout: dict[str, Any] = WORKING_GRID
    return Despeckler(model=model, device=device, **layout)


def _on_counts(denoise: Filter) -> Filter:
    return lambda counts: as_counts(denoise(counts / np.float32(255)))
