"""The public scanning-radar data sets, one to a module."""
