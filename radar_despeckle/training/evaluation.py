"""A model beside the classical filters, as a table and as one input's results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.networks.dggnet import sobel_magnitude
from radar_despeckle.pipelines.despeckler import Despeckler
from radar_despeckle.pipelines.edge_mapper import EdgeMapper
from radar_despeckle.training import metrics, peers
from radar_despeckle.training.classical import Filter
from radar_despeckle.training.comparison import Comparison
from radar_despeckle.training.evaluation_settings import ComparisonSettings, SpeckleSettings
from radar_despeckle.training.neighbour_scans import neighbour_means
from radar_despeckle.training.radar_scores import ScanScorer
from radar_despeckle.training.recorded_scans import WORKING_GRID, as_counts
from radar_despeckle.training.simulated_scans import TEST, simulate
from radar_despeckle.training.speckle import in_eight_bits, speckle
from radar_despeckle.training.speckled_images import read_clean_images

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
    for clean in read_clean_images(images, settings.limit):
        if min(clean.shape) < SMALLEST_SIDE:
            raise RadarError(f"{images} has an image under {SMALLEST_SIDE} pixels a side")
        noisy = clean * speckle(clean.shape, settings.looks, rng, spread)
        pairs.append((in_eight_bits(noisy) if settings.eight_bit else noisy, clean))
    sample = speckle((512, 512), settings.looks, rng, spread)
    filters = [peers.for_speckle(sample, strength) for strength in peers.STRENGTHS]
    return Trial(pairs, {"sensor": "image"}, "", filters)


def simulated_trial(settings: ComparisonSettings) -> Trial:
    """Scenes and receivers that training never sees."""
    pairs = []
    for index in range(settings.limit or USUAL_SCANS):
        noisy, clean = simulate(TEST, index, turns=1) / 255
        pairs.append((noisy, clean))
    return Trial(pairs, WORKING_GRID, "-navtech", [peers.for_scans(s) for s in peers.STRENGTHS])


def compare_images(trial: Trial, settings: ComparisonSettings) -> Comparison:
    keys, model = peers.chosen(settings.filters), settings.model or f"spnet{trial.model_suffix}"
    despeckler = Despeckler(model=model, device=settings.device, **trial.layout)
    methods = peers.at_their_best(keys, trial.filters, trial.pairs) | {_name(model): despeckler}
    clipped = {name: _then(method, lambda x: x.clip(0, 1)) for name, method in methods.items()}
    measures = {"PSNR": metrics.psnr, "SSIM": metrics.ssim, "beta": metrics.beta}
    return _compared({"Noisy": np.copy, **clipped}, {**measures, "ENL": metrics.enl}, trial.pairs)


def compare_edges(trial: Trial, settings: ComparisonSettings) -> Comparison:
    """A DGGNet's edge map, beside Sobel after nothing, after its own image and after SP-Net's."""
    model, spnet = settings.model or f"dggnet{trial.model_suffix}", f"spnet{trial.model_suffix}"
    edges = EdgeMapper(model=model, device=settings.device, edge_gain=1.0, **trial.layout)
    methods: dict[str, Filter] = {"Sobel on the noisy image": _sobel}
    for name in (spnet, model):
        despeckler = Despeckler(model=name, device=settings.device, **trial.layout)
        methods[f"Sobel after {_name(name)}"] = _then(despeckler, _sobel)
    measures: dict[str, Measure] = {
        "error": lambda gradient, clean: float(abs(gradient - clean).mean() * 255),
        "F-score": metrics.edge_f_score,
    }
    pairs = [(noisy, _sobel(clean)) for noisy, clean in trial.pairs]
    return _compared({**methods, f"Edge map of {_name(model)}": edges}, measures, pairs)


def compare_scans(scans: Sequence[np.ndarray], settings: ComparisonSettings) -> Comparison:
    """For consecutive uint8 scans on the working grid."""
    keys, model = peers.chosen(settings.filters), settings.model or "spnet-navtech"
    filters = peers.for_scans(strength=1.0)
    methods = {"Nothing": np.copy} | {peers.NAMES[key]: _on_counts(filters[key]) for key in keys}
    methods[_name(model)] = working_despeckler(model, settings.device)
    score = ScanScorer(scans, neighbour_means(scans))
    return Comparison(
        {name: score(method) for name, method in tqdm(methods.items(), leave=False, disable=None)},
        {name: method(scans[0]) for name, method in methods.items()},
    )


def working_despeckler(model: str, device: str) -> Despeckler:
    layout: dict[str, Any] = WORKING_GRID
    return Despeckler(model=model, device=device, **layout)


def _compared(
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


def _name(model: str) -> str:
    return Path(model).name


def _then(first: Filter, second: Filter) -> Filter:
    return lambda image: second(first(image))


def _on_counts(denoise: Filter) -> Filter:
    return lambda counts: as_counts(denoise(counts / np.float32(255)))


def _sobel(image: np.ndarray) -> np.ndarray:
    return sobel_magnitude(torch.from_numpy(image)[None, None])[0, 0].numpy()
