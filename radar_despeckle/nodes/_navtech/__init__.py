"""The parts of the scanning-radar nodes."""
