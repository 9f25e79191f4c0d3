"""The radar's own motion, from its scans alone."""
