"""The `radar-despeckle` command, one subcommand to a module."""

import logging

import click

import radar_despeckle
from radar_despeckle.cli._group import PackageGroup


@click.group(
    cls=PackageGroup, package=__name__, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="radar_despeckle")
def main() -> None:
    """Make radar images fit for perception."""
    radar_despeckle.tune_allocators()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("radar_despeckle").setLevel(logging.INFO)
