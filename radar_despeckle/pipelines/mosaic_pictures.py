"""A mosaic cut along the road into 8-bit pictures, such as a detector takes."""

import csv
import math
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.images import write_image
from radar_despeckle.formats.maps.folder import PICTURE_INDEX_NAME
from radar_despeckle.formats.maps.geotiff import transform_of
from radar_despeckle.gpr.mapping.grey_levels import to_grey
from radar_despeckle.gpr.settings import PictureSettings
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines.mosaic import Mosaic

MAX_SIDE = 4096
_OVERLAP = 0.05  # of a piece's length, so that nothing on a cut is lost
_COLUMNS = ("file", "plane", "depth", "east", "north", "end_east", "end_north", "cell")


def write_pictures(
    mosaic: Mosaic, folder: Path, planes: Collection[str], settings: PictureSettings
) -> int:
    """Write `xy`, `xz` or `yz` pictures, with x along the road, and `index.csv`. Count them."""
    layout, white, count = mosaic.layout, mosaic.white_levels(), 0
    side = round(settings.picture_length / layout.cell)
    if not 8 <= side <= MAX_SIDE:
        raise RadarError(
            f"picture_length = {settings.picture_length:g} is {side:,} cells; "
            f"a picture takes 8 to {MAX_SIDE:,}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / PICTURE_INDEX_NAME).open("w", newline="") as file:
        index = csv.writer(file)
        index.writerow(_COLUMNS)
        for number, piece in enumerate(_pieces(mosaic, side), 1):
            rows = np.flatnonzero(~np.isnan(mosaic.render(piece, range(1))[0]).all(axis=1))
            if not rows.size:
                continue
            piece = piece.part(rows[0], 0, rows[-1] - rows[0] + 1, side)
            grey = to_grey(mosaic.render(piece), white)
            for plane in sorted(set(planes)):
                for label, picture, depth, first, last in _cuts(
                    grey, plane, mosaic, settings.picture_spacing
                ):
                    name = f"{plane}/{number:05d}_{label}.png"
                    write_image(folder / name, picture)
                    if plane == "xy":
                        _write_world_file((folder / name).with_suffix(".pgw"), piece)
                    ends = np.array([piece.to_map(*first), piece.to_map(*last)]).view(float)
                    index.writerow([name, plane, depth, *ends.round(4), layout.cell])
                    count += 1
    return count


def _pieces(mosaic: Mosaic, side: int) -> Iterator[Window]:
    """Squares along the lanes, each begun where the earlier ones leave something uncovered."""
    cell, pieces = mosaic.layout.cell, list[Window]()
    centres = np.zeros(0, complex)
    for swath in mosaic.store.every():
        # Its middle and both sides, short of the rim that a neighbouring lane covers anyway.
        points = swath.position[:, None] + (swath.edges() - swath.position[:, None]) * 0.95
        travel = np.angle(np.gradient(swath.position) * np.exp(-1j * swath.heading))
        reach = side * cell + np.abs(points - points[0, 0]).max()
        uncovered = np.ones(points.shape, bool)
        for near in np.flatnonzero(np.abs(centres - points[0, 0]) < reach):
            uncovered &= ~_inside(pieces[near], points)
        while uncovered.any():
            scan, edge = np.unravel_index(uncovered.argmax(), points.shape)
            angle = swath.heading[scan] + (math.pi if abs(travel[scan]) > math.pi / 2 else 0)
            wide = 2 * swath.half_width > 0.9 * side * cell
            start = points[scan, edge] if wide else swath.position[scan]
            centre = complex(start + (0.5 - _OVERLAP) * side * cell * np.exp(1j * angle))
            pieces.append(Window.centred(centre, cell, side, side, float(angle)))
            centres = np.append(centres, centre)
            uncovered &= ~_inside(pieces[-1], points)
            uncovered[scan, edge] = False
            yield pieces[-1]


def _inside(piece: Window, points: np.ndarray) -> np.ndarray:
    cells = piece.to_cells(points) - complex(piece.columns - 1, piece.rows - 1) / 2
    return (np.abs(cells.real) <= piece.columns / 2) & (np.abs(cells.imag) <= piece.rows / 2)


def _cuts(
    grey: np.ndarray, plane: str, mosaic: Mosaic, spacing: float
) -> Iterator[tuple[str, np.ndarray, str, tuple[int, int], tuple[int, int]]]:
    """Each picture with its label, its depth, and the cells at the ends of its top row."""
    ground, cell = mosaic.layout.ground, mosaic.layout.cell
    _, rows, columns = grey.shape
    if plane == "xy":
        for depth, picture in zip(ground.depths, grey, strict=True):
            yield f"{depth:.3f}m", picture, f"{depth:.4f}", (0, 0), (0, columns - 1)
        return
    stride, height = max(round(spacing / cell), 1), max(round(ground.max_depth / cell), 1)
    count = rows if plane == "xz" else columns
    for at in range(min(stride, count) // 2, count, stride):
        cut = grey[:, at] if plane == "xz" else grey[:, :, at]
        if cut.any():
            picture = cv2.resize(np.ascontiguousarray(cut), (cut.shape[1], height))
            ends = ((at, 0), (at, columns - 1)) if plane == "xz" else ((0, at), (rows - 1, at))
            yield f"{at:04d}", picture, "", ends[0], ends[1]


def _write_world_file(path: Path, window: Window) -> None:
    """Six lines that place a picture on the map, from the centre of its first pixel."""
    _, x_column, x_row, _, y_column, y_row = transform_of(window)
    first = complex(window.to_map(0, 0))
    values = x_column, y_column, x_row, y_row, first.real, first.imag
    path.write_text("".join(f"{value:.10f}\n" for value in values))
