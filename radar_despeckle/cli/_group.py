"""A command group whose subcommands are the modules of a package, imported only when named."""

import importlib
import pkgutil
from typing import Any

import click

from radar_despeckle.errors import RadarError, one_line


class PackageGroup(click.Group):
    """Each module not named with an underscore holds one subcommand, as `command`."""

    def __init__(self, *args: Any, package: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(importlib.import_module(self._package).__path__)
        return sorted(m.name.replace("_", "-") for m in modules if not m.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{self._package}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (RadarError, OSError) as error:
            raise click.ClickException(one_line(error)) from None
