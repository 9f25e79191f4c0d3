"""Ground-penetrating radar: imaging, positioning, mosaicking, filtering and simulation.

Start at `lane.py`, which lists the chain from a `Line` to a map.
"""
