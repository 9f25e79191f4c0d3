"""Radar images made fit for perception."""

import importlib
from typing import TYPE_CHECKING, Any

from radar_despeckle.errors import RadarError

if TYPE_CHECKING:
    from radar_despeckle.memory import tune_allocators
    from radar_despeckle.navtech.stages.despeckler import Despeckler
    from radar_despeckle.navtech.stages.detector import Detector
    from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
    from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian
    from radar_despeckle.pipelines.scan import ScanPipeline

__all__ = [
    "Despeckler",
    "Detector",
    "EdgeMapper",
    "PolarToCartesian",
    "RadarError",
    "ScanPipeline",
    "tune_allocators",
]

# Loaded on first use, so that a program can handle Ctrl-C before the slow imports.
_HOMES = {
    "Despeckler": "navtech.stages.despeckler",
    "Detector": "navtech.stages.detector",
    "EdgeMapper": "navtech.stages.edge_mapper",
    "PolarToCartesian": "navtech.stages.polar_to_cartesian",
    "ScanPipeline": "pipelines.scan",
    "tune_allocators": "memory",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
