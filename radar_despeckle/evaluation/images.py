"""`evaluate images`: a model beside the classical filters, against clean images."""

import numpy as np

from radar_despeckle.evaluation import metrics
from radar_despeckle.evaluation.baselines import tuned
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.settings import ComparisonSettings
from radar_despeckle.evaluation.trial import Trial, chained, compared, model_name
from radar_despeckle.navtech.stages.despeckler import Despeckler


def compare_images(trial: Trial, settings: ComparisonSettings) -> Comparison:
    keys, model = tuned.chosen(settings.filters), settings.model or f"spnet{trial.model_suffix}"
    despeckler = Despeckler(model=model, device=settings.device, **trial.layout)
    methods = tuned.at_their_best(keys, trial.filters, trial.pairs) | {
        model_name(model): despeckler
    }
    clipped = {name: chained(method, lambda x: x.clip(0, 1)) for name, method in methods.items()}
    measures = {"PSNR": metrics.psnr, "SSIM": metrics.ssim, "beta": metrics.beta}
    return compared({"Noisy": np.copy, **clipped}, {**measures, "ENL": metrics.enl}, trial.pairs)
