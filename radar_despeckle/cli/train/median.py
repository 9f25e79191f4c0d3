"""`radar-despeckle train median`."""

from pathlib import Path
from typing import Any

import click

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.training.median.settings import MedianRecipe
from radar_despeckle.training.model_output import claim_model_output


@click.command("median")
@output_argument
@settings_options(MedianRecipe)
@overwrite_option
def command(output: Path, overwrite: bool, **values: Any) -> None:
    """Train the GPR median filter's policy by deep Q-learning, on simulated roads.

    OUTPUT is a .safetensors file, for the --median-policy of denoise, mosaic and evaluate gpr.
    """
    recipe = MedianRecipe(**values)
    click.get_current_context().with_resource(claim_model_output(output, [], overwrite))
    require_gpr_extra()
    import torch

    from radar_despeckle.training.median.dqn import Progress, train_policy

    def report(progress: Progress) -> None:
        if progress.epoch % (10 * recipe.target_renewal) == 0 or progress.epoch == recipe.epochs:
            click.echo(
                f"epoch {progress.epoch}/{recipe.epochs}: epsilon {progress.epsilon:.2f}, "
                f"validation reward {progress.validation_reward:.3f}"
            )

    torch.set_num_threads(1)  # batches this small are slower on more
    with atomic_output(output) as draft:
        click.echo(f"Simulating {recipe.roads} roads to train on")
        draft.write_bytes(train_policy(recipe, report))
    click.echo(f"Wrote {output}")
