"""`evaluate edges`: an edge map beside Sobel."""

import numpy as np
import torch

from radar_despeckle.evaluation import metrics
from radar_despeckle.evaluation.baselines.filters import Filter
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.settings import ComparisonSettings
from radar_despeckle.evaluation.trial import Measure, Trial, chained, compared, model_name
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
from radar_despeckle.networks.dggnet import sobel_magnitude


def compare_edges(trial: Trial, settings: ComparisonSettings) -> Comparison:
    """A DGGNet's edge map, beside Sobel after nothing, after its own image and after SP-Net's."""
    model, spnet = settings.model or f"dggnet{trial.model_suffix}", f"spnet{trial.model_suffix}"
    edges = EdgeMapper(model=model, device=settings.device, edge_gain=1.0, **trial.layout)
    methods: dict[str, Filter] = {"Sobel on the noisy image": _sobel}
    for name in (spnet, model):
        despeckler = Despeckler(model=name, device=settings.device, **trial.layout)
        methods[f"Sobel after {model_name(name)}"] = chained(despeckler, _sobel)
    measures: dict[str, Measure] = {
        "error": lambda gradient, clean: float(abs(gradient - clean).mean() * 255),
        "F-score": metrics.edge_f_score,
    }
    pairs = [(noisy, _sobel(clean)) for noisy, clean in trial.pairs]
    return compared({**methods, f"Edge map of {model_name(model)}": edges}, measures, pairs)


def _sobel(image: np.ndarray) -> np.ndarray:
    return sobel_magnitude(torch.from_numpy(image)[None, None])[0, 0].numpy()
