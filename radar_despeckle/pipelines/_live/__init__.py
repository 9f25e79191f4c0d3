"""The parts of the live mosaic."""
