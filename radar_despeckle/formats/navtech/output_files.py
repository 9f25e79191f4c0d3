"""The scan chain's results as files."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.formats.bags.message_fields import CLOUD, IMAGE
from radar_despeckle.formats.images import write_image
from radar_despeckle.navtech.geometry.cartesian import Grid
from radar_despeckle.navtech.odometry.estimate import Pose

GRIDS_VERSION = 1


def file_name(kind: str, scan_name: str) -> str:
    return scan_name if kind == IMAGE else str(Path(scan_name).with_suffix(".csv"))


def write_output(path: Path, kind: str, value: Any, stage_in: Path) -> None:
    """One scan's image, detections or free space, by the type of message that it would be."""
    if kind == IMAGE:
        return write_image(path, value, stage_in)
    header, digits = "x,y,z,intensity", ["%.3f"] * 4
    if kind != CLOUD:
        angles = value.angle_min + np.arange(len(value.ranges)) * value.angle_increment
        value = np.column_stack([angles, value.ranges, value.intensities])
        header, digits = "angle,range,intensity", ["%.5f", "%.3f", "%.3f"]
    with atomic_output(path, stage_in) as draft:
        np.savetxt(draft, value, digits, ",", header=header, comments="")


def write_trajectory(
    path: Path, poses: Iterable[tuple[int, Pose]], stage_in: Path | None = None
) -> None:
    """TUM's format: time, x, y, z and a quaternion."""
    with atomic_output(path, stage_in) as draft, draft.open("w") as file:
        for stamp, (x, y, yaw) in poses:
            time, rotation = divmod(stamp, 10**9), (math.sin(yaw / 2), math.cos(yaw / 2))
            file.write(
                "{}.{:09} {:.4f} {:.4f} 0 0 0 {:.8f} {:.8f}\n".format(*time, x, y, *rotation)
            )


def write_grids(path: Path, grids: Mapping[str, Grid], stage_in: Path) -> None:
    """The first image's scale, and under `except` that of any image whose scale differs."""
    usual = next(iter(grids.values()))
    description = {"format_version": GRIDS_VERSION, **_described(usual)}
    if others := {name: _described(grid) for name, grid in grids.items() if grid != usual}:
        description["except"] = others
    with atomic_output(path, stage_in) as draft:
        YAML(typ="safe").dump(description, draft)


def _described(grid: Grid) -> dict[str, Any]:
    half = round(float(grid.size * grid.resolution / 2), 6)
    size = {"width": grid.size, "height": grid.size}
    return {"resolution": float(grid.resolution), **size, "origin": [half, half]}
