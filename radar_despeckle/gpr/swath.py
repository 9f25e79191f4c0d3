"""Focused stretches of lane, and the windows of the map that they are seen through."""

import cmath
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np


class Bounds(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, points: np.ndarray) -> "Bounds":
        east, north = points.real, points.imag
        return cls(float(east.min()), float(north.min()), float(east.max()), float(north.max()))


@dataclass(frozen=True, eq=False)
class Swath:
    """A focused image at the radar's own spacing, with the place of each of its scans."""

    position: np.ndarray
    """For each scan, metres east + 1j * north."""
    heading: np.ndarray
    """For each scan, radians from east towards north."""
    values: np.ndarray
    """Scan x column x slice, float32. The columns are evenly spaced and centred on `position`."""
    column_step: float
    """Metres between columns. Above `half_width`, a single column has no neighbouring line."""
    half_width: float
    """Metres either side at which its weight in the blend has fallen to nothing."""

    def edges(self) -> np.ndarray:
        """The left and right end of each scan."""
        aside = 1j * np.exp(1j * self.heading) * self.half_width
        return np.column_stack([self.position + aside, self.position - aside])


@dataclass(frozen=True)
class Window:
    """A raster on the map. Its columns run at `angle` from east, and its rows to their right."""

    corner: complex
    """The outer corner of the first cell: the north-west one if `angle` is 0."""
    cell: float
    rows: int
    columns: int
    angle: float = 0.0

    @classmethod
    def centred(
        cls, centre: complex, cell: float, rows: int, columns: int, angle: float = 0.0
    ) -> "Window":
        corner = centre - complex(columns, -rows) / 2 * cmath.rect(cell, angle)
        return cls(corner, cell, rows, columns, angle)

    def to_map(self, row: np.ndarray | float, column: np.ndarray | float) -> np.ndarray:
        """East + 1j * north of cells' centres."""
        cells = np.asarray(column + 0.5 - 1j * (row + 0.5))
        return self.corner + cells * cmath.rect(self.cell, self.angle)

    def to_cells(self, position: np.ndarray | complex) -> np.ndarray:
        """Column + 1j * row, whole at cells' centres."""
        turned = (np.asarray(position) - self.corner) / cmath.rect(self.cell, self.angle)
        return turned.conjugate() - (0.5 + 0.5j)

    def part(self, row: int, column: int, rows: int, columns: int) -> "Window":
        corner = complex(self.to_map(row - 0.5, column - 0.5))
        return replace(self, corner=corner, rows=rows, columns=columns)

    def offset_of(self, part: "Window") -> tuple[int, int]:
        """The row and column at which another window on the same grid begins."""
        corner = complex(self.to_cells(part.to_map(0, 0)))
        return round(corner.imag), round(corner.real)

    def grown(self, cells: int) -> "Window":
        return self.part(-cells, -cells, self.rows + 2 * cells, self.columns + 2 * cells)

    @property
    def bounds(self) -> Bounds:
        rows, columns = np.meshgrid([-0.5, self.rows - 0.5], [-0.5, self.columns - 0.5])
        return Bounds.around(self.to_map(rows, columns))
