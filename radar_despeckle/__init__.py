"""Radar images made fit for perception."""

import importlib
from typing import TYPE_CHECKING, Any

from radar_despeckle.errors import RadarError

if TYPE_CHECKING:
    from radar_despeckle.navtech.stages.despeckler import Despeckler
    from radar_despeckle.navtech.stages.detector import Detector
    from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
    from radar_despeckle.navtech.stages.polar_to_cartesian import PolarToCartesian

__all__ = ["Despeckler", "Detector", "EdgeMapper", "PolarToCartesian", "RadarError"]

# Loaded on first use, so that what needs no network never imports torch.
_PIPELINES = {
    "Despeckler": "despeckler",
    "Detector": "detector",
    "EdgeMapper": "edge_mapper",
    "PolarToCartesian": "polar_to_cartesian",
}


def __getattr__(name: str) -> Any:
    if name not in _PIPELINES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.navtech.stages.{_PIPELINES[name]}"), name)
