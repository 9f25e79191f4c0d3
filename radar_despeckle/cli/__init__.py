"""The `radar-despeckle` command, one subcommand to a module."""
