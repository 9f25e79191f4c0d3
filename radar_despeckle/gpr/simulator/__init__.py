"""Simulated array surveys of a road whose contents are known."""

from radar_despeckle.gpr.simulator.drive import Drive, GnssFaults, SimulatedLane, record, survey
from radar_despeckle.gpr.simulator.echoes import Array
from radar_despeckle.gpr.simulator.road import Layer, Road, Target, demo_road, random_road

__all__ = [
    "Array",
    "Drive",
    "GnssFaults",
    "Layer",
    "Road",
    "SimulatedLane",
    "Target",
    "demo_road",
    "random_road",
    "record",
    "survey",
]
