"""The scan chain's results as files, by the type of message that they would be."""

from pathlib import Path
from typing import Any

import numpy as np

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.formats.bags.message_fields import IMAGE
from radar_despeckle.formats.images import write_image


def file_name(kind: str, scan_name: str) -> str:
    return scan_name if kind == IMAGE else str(Path(scan_name).with_suffix(".csv"))


def write_output(path: Path, kind: str, value: Any, stage_in: Path) -> None:
    if kind == IMAGE:
        return write_image(path, value, stage_in)
    with atomic_output(path, stage_in) as draft:
        np.savetxt(draft, value, "%.3f", ",", header="x,y,z,intensity", comments="")
