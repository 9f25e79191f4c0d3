"""An occupancy map as the picture and YAML file that Nav2's map_server loads."""

from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.navtech.occupancy.occupancy_map import FREE, OCCUPIED, Occupancy

PICTURE, DESCRIPTION = "map.pgm", "map.yaml"

_SHADES = np.full(256, 205, np.uint8)  # map_saver's, by a cell's byte
_SHADES[[FREE, OCCUPIED]] = 254, 0


def write_map(folder: Path, occupancy: Occupancy, stage_in: Path | None = None) -> None:
    height, width = occupancy.cells.shape
    with atomic_output(folder / PICTURE, stage_in) as draft, draft.open("wb") as file:
        file.write(b"P5\n%d %d\n255\n" % (width, height))
        # From the highest y down, and row by row, as a long drive's map may fill the memory.
        file.writelines(_SHADES[row].tobytes() for row in occupancy.cells.view(np.uint8)[::-1])
    description = {
        "image": PICTURE,
        "mode": "trinary",
        "resolution": float(occupancy.resolution),
        "origin": [float(occupancy.origin_x), float(occupancy.origin_y), 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # any higher, and the unknown cells' grey would load as free
    }
    with atomic_output(folder / DESCRIPTION, stage_in) as draft:
        YAML(typ="safe").dump(description, draft)
