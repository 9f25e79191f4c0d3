"""Scanning radar: sensor layouts, geometry, detection and simulation."""
