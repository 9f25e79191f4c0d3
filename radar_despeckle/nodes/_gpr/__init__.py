"""The parts of the GPR mosaicker."""
