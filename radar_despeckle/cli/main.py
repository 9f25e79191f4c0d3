"""The entry point. Each subcommand is the `command` of the module that bears its name."""

import importlib
import logging
import signal
from typing import Any

import click

from radar_despeckle.errors import RadarError, one_line

COMMANDS = (
    "demo",
    "despeckle",
    "enhance",
    "identify",
    "to-bag",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"radar_despeckle.cli.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (RadarError, OSError) as error:
            raise click.ClickException(one_line(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="radar_despeckle")
def main() -> None:
    """Make radar images fit for perception."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("radar_despeckle").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
