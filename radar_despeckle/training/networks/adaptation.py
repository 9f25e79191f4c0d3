"""Adapts a network to one radar, from its own scans and nothing clean.

The scans give the receiver's noise, and the network trains on simulated scenes with that noise.
Training on the scans directly, by hiding spokes, teaches it to erase weak targets.
"""

import logging
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.comparison import Comparison
from radar_despeckle.evaluation.real_scans.neighbours import neighbour_means
from radar_despeckle.evaluation.real_scans.scores import ScanScorer
from radar_despeckle.evaluation.real_scans.working_scans import working_scans
from radar_despeckle.evaluation.scans import working_despeckler
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.networks.model_files import load_model
from radar_despeckle.training.networks.noise_fit import fit_receiver, measure_noise
from radar_despeckle.training.networks.recipe import AdaptationSettings, RunSettings, load_recipe
from radar_despeckle.training.networks.simulated_scans import SimulatedScans, training_scenes
from radar_despeckle.training.networks.trainer import Trainer

FEWEST_HELD_OUT, MOST_HELD_OUT = 3, 20
log = logging.getLogger(__name__)


def adapt(
    recording: Recording, sensor: Sensor, settings: AdaptationSettings, output: Path
) -> Comparison:
    """Write the adapted model, and score it beside the old one on the recording's last scans."""
    if len(recording) < 2 * FEWEST_HELD_OUT:
        raise RadarError(
            f"{recording.path} has {len(recording)} scan(s); adapting needs {2 * FEWEST_HELD_OUT}"
        )
    recipe = load_recipe(
        "dggnet-navtech" if isinstance(load_model(settings.model), DGGNet) else "spnet-navtech",
        start_from=settings.model,
        steps=settings.steps,
        seed=settings.seed,
        scenes=settings.scenes,
        learning_rate=2e-3,
    )
    trainer = Trainer(recipe, RunSettings(**settings.only(RunSettings)))
    end = len(recording) - int(np.clip(len(recording) // 3, FEWEST_HELD_OUT, MOST_HELD_OUT))
    spread_out = np.linspace(0, end - 1, min(settings.scans, end)).astype(int)
    held_out = working_scans(recording, sensor, range(end, len(recording)))
    score = ScanScorer(held_out, neighbour_means(held_out))
    before = working_despeckler(settings.model, settings.device)
    noise = measure_noise(working_scans(recording, sensor, set(spread_out.tolist())))
    log.info("noise: level %.1f, spread %.1f, range correlation %.2f, skew %.2f", *noise)
    scenes = training_scenes(settings.scenes, fit_receiver(noise))
    if not trainer.run(SimulatedScans(scenes, recipe.examples)):
        log.warning("the time ran out after %d of %d steps", trainer.step, recipe.steps)
    trainer.save_model(output)
    methods = {"Before": before, "After": working_despeckler(str(output), settings.device)}
    return Comparison(
        {"Nothing": score(np.copy)} | {name: score(method) for name, method in methods.items()},
        {"Nothing": held_out[0]} | {name: method(held_out[0]) for name, method in methods.items()},
    )


def losses_in_safety(result: Comparison) -> list[str]:
    """The ways in which the adapted model treats targets worse than the old one."""
    before, after = result.figures["Before"], result.figures["After"]
    worse = {
        "changes strong reflectors more": after["peak_loss"] > max(before["peak_loss"], 2),
        "finds fewer weak targets": after["weak_found"] < before["weak_found"] - 0.02,
    }
    return [f"the adapted model {how} than the old one" for how, true in worse.items() if true]
