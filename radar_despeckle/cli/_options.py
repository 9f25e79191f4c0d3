"""Options that commands share, and options made from settings."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click

from radar_despeckle.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])

input_argument = click.argument(
    "source", metavar="INPUT", type=click.Path(exists=True, path_type=Path)
)
output_argument = click.argument("output", type=click.Path(path_type=Path))
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an earlier output.")


def settings_options(group: type[Settings], without: Collection[str] = ()) -> Callable[[F], F]:
    """One option for each of `group`'s settings, passed to the command by the setting's name."""

    def decorate(command: F) -> F:
        for name, field in reversed(group.parameters().items()):
            if name in without:
                continue
            flag = name.replace("_", "-")
            kind: Any = field.annotation
            command = click.option(
                f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}",
                type=click.Choice(get_args(kind)) if get_origin(kind) is Literal else kind,
                default=field.default,
                show_default=True,
                help=field.description,
            )(command)
        return command

    return decorate
