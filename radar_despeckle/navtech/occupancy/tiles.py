"""An unbounded grid that stores only the parts that were written."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_SIDE = 128  # cells

_Key = tuple[int, int]
_Part = tuple[slice, slice]


class Window(NamedTuple):
    """A rectangle of cells. Rows run along y, and columns along x."""

    row: int
    column: int
    height: int
    width: int

    def joined(self, other: "Window") -> "Window":
        row, column = min(self.row, other.row), min(self.column, other.column)
        top = max(self.row + self.height, other.row + other.height)
        right = max(self.column + self.width, other.column + other.width)
        return Window(row, column, top - row, right - column)


class Tiles:
    """Cells are int8, and 0 until they are written."""

    def __init__(self) -> None:
        self._tiles: dict[_Key, np.ndarray] = {}

    def read(self, window: Window) -> np.ndarray:
        cells = np.zeros((window.height, window.width), np.int8)
        for key, in_tile, in_window in _overlaps(window):
            if key in self._tiles:
                cells[in_window] = self._tiles[key][in_tile]
        return cells

    def write(self, window: Window, cells: np.ndarray) -> None:
        for key, in_tile, in_window in _overlaps(window):
            if key not in self._tiles:
                self._tiles[key] = np.zeros((_SIDE, _SIDE), np.int8)
            self._tiles[key][in_tile] = cells[in_window]

    def keep_only(self, window: Window) -> None:
        """Forgets the tiles that lie wholly outside it."""
        self._tiles = {k: self._tiles[k] for k, _, _ in _overlaps(window) if k in self._tiles}


def _overlaps(window: Window) -> Iterator[tuple[_Key, _Part, _Part]]:
    """Each tile under the window, and their common part in the tile and in the window."""
    columns = list(_spans(window.column, window.width))
    for row, tile_rows, window_rows in _spans(window.row, window.height):
        for column, tile_columns, window_columns in columns:
            yield (row, column), (tile_rows, tile_columns), (window_rows, window_columns)


def _spans(start: int, length: int) -> Iterator[tuple[int, slice, slice]]:
    for tile in range(start // _SIDE, (start + length - 1) // _SIDE + 1):
        edge = tile * _SIDE
        low, high = max(start, edge), min(start + length, edge + _SIDE)
        yield tile, slice(low - edge, high - edge), slice(low - start, high - start)
