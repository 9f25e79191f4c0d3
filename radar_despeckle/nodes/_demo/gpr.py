"""Plays the simulated survey through the mosaicker, and pictures what it mapped."""

from pathlib import Path

import cv2
import numpy as np
from std_srvs.srv import Trigger

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.gpr_survey import SIMULATOR
from radar_despeckle.gpr.mapping.grey_levels import to_grey
from radar_despeckle.gpr.simulator import demo_road
from radar_despeckle.gpr.swath import Window
from radar_despeckle.nodes._demo.processes import demo_node, node_process, spin_until
from radar_despeckle.pipelines.mosaic import Mosaic

_SECONDS = 120.0
_SHOWN = (2, 5, 10)  # slices through the shallow cracks, the deep ones and the pipes


def run_gpr_demo(folder: Path) -> np.ndarray:
    """Make a mosaic in `folder`, and return its picture."""
    parameters = {"output": str(folder), "permittivity": demo_road().permittivity, "max_depth": 0.8}
    with demo_node() as node, node_process("gpr_mosaicker", parameters) as mosaicker:
        save = node.create_client(Trigger, "gpr_mosaicker/save")
        spin_until(node, [mosaicker], save.service_is_ready, _SECONDS)
        with node_process("player", {"source": SIMULATOR}) as player:
            spin_until(node, [mosaicker, player], lambda: player.poll() == 0, _SECONDS)
        answer = save.call_async(Trigger.Request())
        spin_until(node, [mosaicker], answer.done, _SECONDS)
    if not answer.result().success:
        raise RadarError(answer.result().message)
    with Mosaic(folder) as mosaic:
        return picture_of(mosaic)


def picture_of(mosaic: Mosaic) -> np.ndarray:
    """The demo's road from above at three depths, one below the other."""
    road, cell = demo_road(), 0.02
    middle = road.length / 2
    shape = round((road.width + 1.6) / cell), round(road.length / cell)
    centre = complex(road.place(middle, -0.4))
    window = Window.centred(centre, cell, *shape, float(road.heading_at(middle)))
    slices = to_grey(mosaic.render(window), mosaic.white_levels())
    for index in _SHOWN:
        label = f"{mosaic.layout.ground.depths[index]:.3f} m down"
        cv2.putText(
            slices[index], label, (shape[1] // 2 - 80, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255
        )
    return np.vstack([slices[index] for index in _SHOWN])
