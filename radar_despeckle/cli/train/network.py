from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from radar_despeckle.cli._options import output_argument, overwrite_option, settings_options
from radar_despeckle.training.networks.recipe import (
    Recipe,
    RunSettings,
    bundled_recipes,
    load_recipe,
)


@click.command("network", epilog=f"Bundled recipes: {', '.join(bundled_recipes())}.")
@click.argument("recipe_name", metavar="RECIPE")
@output_argument
@click.option(
    "--images",
    type=click.Path(exists=True, path_type=Path),
    help="The folder of clean grey images, for recipes that need one.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder that keeps simulated scans from run to run.",
)
@click.option("--resume", is_flag=True, help="Carry on from OUTPUT.checkpoint.")
@overwrite_option
@settings_options(RunSettings)
@settings_options(Recipe)
def command(recipe_name: str, output: Path, **options: Any) -> None:
    """Train an SP-Net or a DGGNet from a recipe: a bundled one's name, or a YAML file.

    An option that you give overrides the recipe, which overrides the defaults shown here.
    """
    origin = click.get_current_context().get_parameter_source
    values = {name: options.pop(name) for name in Recipe.parameters()}
    given = {name: v for name, v in values.items() if origin(name) != ParameterSource.DEFAULT}
    recipe = load_recipe(recipe_name, **given)
    settings = RunSettings(**{name: options.pop(name) for name in RunSettings.parameters()})

    from radar_despeckle.training.networks.from_recipe import train_from_recipe

    steps = train_from_recipe(recipe, settings, output, **options)
    click.echo(f"Wrote {output} after {steps} of {recipe.last_step} steps")
    if steps < recipe.last_step:
        click.echo("The time ran out. Pass --resume to carry on.")
