"""Simulated roads as mosaics, for training and measuring the median filter and the crack finder."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Literal

import numpy as np

from radar_despeckle.gpr.mapping.grey_levels import to_grey
from radar_despeckle.gpr.simulator import Road, random_road, survey
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import temporary_mosaic

Split = Literal["training", "validation", "test"]
_FIRST_SEED = {"training": 1_000_000, "validation": 2_000_000, "test": 3_000_000}
_BEND_RADII = (np.inf, 60.0, np.inf, -150.0)
_LANE_WIDTH = 1.33


def roads(split: Split, count: int, length: float, lanes: int = 3) -> Iterator[Road]:
    """No road is in two splits. Every second one bends."""
    for index in range(count):
        bend = _BEND_RADII[index % len(_BEND_RADII)]
        yield random_road(length, _FIRST_SEED[split] + index, lanes * _LANE_WIDTH, bend)


def surveyed(road: Road) -> AbstractContextManager[Mosaic]:
    """The unfiltered mosaic of lanes that overlap and cover the road."""
    lines = [lane.line for lane in survey(road, round(road.width / _LANE_WIDTH))]
    return temporary_mosaic(
        lines, permittivity=road.permittivity, max_depth=0.8, median_filter=False
    )


def grey_slices(split: Split, count: int, side: int = 512) -> list[np.ndarray]:
    """Fully measured slices from every depth, in the 8 bits of a mosaic's pictures."""
    slices: list[np.ndarray] = []
    for road in roads(split, -(-count // 4), length=12.0, lanes=4):
        with surveyed(road) as mosaic:
            white = mosaic.white_levels()
            for station in (3.0, 5.0, 7.0, 9.0):
                depth = 5 * len(slices) % len(white)
                centre, angle = complex(road.place(station)), float(road.heading_at(station))
                window = Window.centred(centre, mosaic.layout.cell, side, side, angle)
                image = mosaic.render(window, range(depth, depth + 1))
                slices.append(to_grey(image, white[depth : depth + 1])[0])
    return slices[:count]
