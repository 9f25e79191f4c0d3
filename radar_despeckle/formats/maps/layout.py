"""A mosaic's grid and depths, and the tags that tell them to other programs."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.swath_store import VERSION, Tile
from radar_despeckle.gpr.imaging.imager import Focus, Ground
from radar_despeckle.gpr.swath import Window
from radar_despeckle.settings import S

TILE_CELLS = 512
_CELL_SIZES = (0.009, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 20.0)
_WITHOUT = {"keep_lengthwise": False}  # what was done before each of these settings existed


@dataclass(frozen=True)
class Layout:
    """What is fixed when a mosaic is begun."""

    crs: str
    """Empty for local coordinates."""
    cell: float
    ground: Ground
    origin: tuple[float, float]
    """Metres east and north of a place near the start, for those who need small numbers."""
    settings: dict[str, Any]
    """As the release that began it named them. Read them through `saved`."""
    geometry: dict[str, Any] = field(default_factory=dict)
    """What the first line's header said of the radar, if the mosaic was begun from files."""

    @classmethod
    def plan(cls, crs: str, focus: Focus, start: complex, settings: dict[str, Any]) -> "Layout":
        if policy := settings["median_policy"]:
            settings = settings | {"median_policy": str(Path(policy).expanduser().resolve())}
        cell = settings["cell_size"] or next(c for c in _CELL_SIZES if 5 * c >= focus.step - 1e-9)
        if cell < focus.step / 50:
            raise RadarError(f"cell_size = {cell:g} is too fine for scans {focus.step:g} m apart")
        return cls(crs, cell, focus.ground, (round(start.real), round(start.imag)), settings)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Layout":
        typed: dict[str, Any] = {
            # Before version 3 the height was only ever given.
            "ground": Ground(
                **{"antenna_height": saved["settings"]["antenna_height"]} | saved["ground"]
            ),
            "origin": tuple(saved["origin"]),
        }
        return cls(**saved | typed)

    def saved(self, group: type[S]) -> S:
        """The settings that it was begun with. One that did not exist then has its default.

        So a new setting whose default changes what is done needs an entry in `_WITHOUT`.
        """
        header = {name: v for name, v in self.geometry.items() if not self.settings.get(name)}
        values = self.settings | header | self.predated()
        return group(**{name: values[name] for name in group.parameters() if name in values})

    def predated(self) -> dict[str, Any]:
        """The settings that it is older than, at the values that it must be continued with."""
        return {name: value for name, value in _WITHOUT.items() if name not in self.settings}

    def window(self, tile: Tile) -> Window:
        side = TILE_CELLS * self.cell
        return Window(complex(tile[0], tile[1] + 1) * side, self.cell, TILE_CELLS, TILE_CELLS)


def ground_tags(ground: Ground, settings: dict[str, Any]) -> dict[str, str]:
    return {
        "GPR_FORMAT": str(VERSION),
        "PERMITTIVITY": f"{ground.permittivity:g}",
        "PERMITTIVITY_ORIGIN": ground.permittivity_origin,
        **({"PERMITTIVITY_ERROR": f"{error:g}"} if (error := ground.permittivity_error) else {}),
        "ANTENNA_HEIGHT": f"{ground.antenna_height:g}",
        "FREQUENCY_MHZ": f"{ground.frequency:g}",
        "SETTINGS": json.dumps(settings),
    }


def band_tags(ground: Ground) -> list[dict[str, str]]:
    return [
        {
            "NAME": f"{top:.3f} to {top + ground.thickness:.3f} m",
            "DEPTH": f"{top + ground.thickness / 2:.6g}",
            "THICKNESS": f"{ground.thickness:.6g}",
        }
        for top in np.arange(ground.slices) * ground.thickness
    ]
