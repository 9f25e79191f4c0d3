"""A GPR mosaic's files: its store, tiles and cracks."""
