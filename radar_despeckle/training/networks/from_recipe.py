"""From a recipe to a model file, by way of a checkpoint beside it."""

from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.clean_images import read_clean_images
from radar_despeckle.training.model_output import claim_model_output
from radar_despeckle.training.networks.examples import Source
from radar_despeckle.training.networks.recipe import DataSettings, Recipe, RunSettings
from radar_despeckle.training.networks.simulated_scans import SimulatedScans, cached_training_scenes
from radar_despeckle.training.networks.speckled_images import SpeckledImages
from radar_despeckle.training.networks.trainer import Trainer


def train_from_recipe(
    recipe: Recipe,
    settings: RunSettings,
    output: Path,
    images: Path | None = None,
    cache: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> int:
    """Write the model, and return the steps done. The checkpoint stays until all are."""
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    inputs = [Path(path) for path in (images, cache, recipe.architecture.start_from) if path]
    if checkpoint.exists() and not (resume or overwrite):
        raise RadarError(f"{checkpoint} holds an unfinished run: pass --resume or --overwrite")
    with claim_model_output(output, inputs, overwrite or resume):
        trainer = Trainer(recipe, settings)
        if resume:
            trainer.resume(checkpoint)
        finished = trainer.run(_source(recipe.examples, images, cache), checkpoint)
        trainer.save_model(output)
        if finished:
            checkpoint.unlink(missing_ok=True)
    return trainer.step


def _source(examples: DataSettings, images: Path | None, cache: Path | None) -> Source:
    if examples.data == "simulated":
        if images:
            raise RadarError("this recipe simulates its own scans, so it takes no --images")
        return SimulatedScans(cached_training_scenes(examples.scenes, cache), examples)
    if not images:
        raise RadarError("this recipe needs --images: a folder of clean grey images")
    return SpeckledImages(read_clean_images(images), examples)
