"""Simulated scans, and speckle for other images."""
