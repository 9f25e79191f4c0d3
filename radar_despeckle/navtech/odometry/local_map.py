"""The peaks of the last few keyframes, on grids that make a neighbour search one look-up."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

CELL = 0.5  # metres
KEYFRAMES = 5
_SIDE = 512  # cells. The grids wrap round, so they never move and have no edge to check.
_FAR = 1e9  # metres: where a cell with no peak near it points


def _disc(radius: float) -> np.ndarray:
    """The offsets within `radius` metres, on the grid, farthest first."""
    steps = np.arange(-int(radius / CELL), int(radius / CELL) + 1) * CELL
    offsets = np.add.outer(steps, 1j * steps).ravel()
    offsets = offsets[abs(offsets) <= radius]
    return offsets[np.argsort(-abs(offsets), kind="stable")]


def _cells(points: np.ndarray) -> np.ndarray:
    """Flat indices, before wrapping. Those of offsets add to those of points."""
    rows, columns = (np.rint(axis / CELL).astype(np.intp) for axis in (points.real, points.imag))
    return rows * _SIDE + columns


def _wrapped(cells: np.ndarray) -> np.ndarray:
    return cells & (_SIDE**2 - 1)


_DISC = _disc(1.2)
_DISC_CELLS = _cells(_DISC)
# Its peak of 25, over all keyframes and the 400 peaks of a search, sums to under 16 bits.
_DISC_NEARNESS = np.rint(25 * np.exp(-0.5 * (abs(_DISC) / 0.45) ** 2)).astype(np.uint8)


class LocalMap:
    """Points are x + 1j * y in the odometry frame."""

    def __init__(self) -> None:
        self._points: list[np.ndarray] = []  # newest last, like the next two
        self._labels: list[np.ndarray] = []  # each cell's nearest point, counted from 1
        self._layers: list[np.ndarray] = []
        self._nearness = np.zeros(_SIDE**2, np.uint8)  # the sum of the layers

    def add(self, points: np.ndarray) -> None:
        """A keyframe, which replaces the oldest. Where points compete, the earlier wins."""
        if len(self._points) == KEYFRAMES:
            del self._points[0], self._labels[0]
            self._nearness -= self._layers.pop(0)
        labels, layer = np.zeros(_SIDE**2, np.uint16), np.zeros(_SIDE**2, np.uint8)
        cells = _wrapped(np.add.outer(_DISC_CELLS, _cells(points[::-1]))).ravel()
        labels[cells] = np.tile(np.arange(len(points), 0, -1, dtype=np.uint16), len(_DISC))
        layer[cells] = _DISC_NEARNESS.repeat(len(points))
        self._points.append(np.append(_FAR, points))
        self._labels.append(labels)
        self._layers.append(layer)
        self._nearness += layer

    def adjust_newest(self, points: np.ndarray) -> None:
        """Moves the newest keyframe's points, by too little to change who is near whom."""
        self._points[-1][1:] = points

    def neighbours(self, points: np.ndarray) -> np.ndarray:
        """Keyframes x points: the nearest peak of each keyframe, or somewhere far away."""
        cells = _wrapped(_cells(points))
        keyframes = zip(self._points, self._labels, strict=True)
        return np.array([peaks.take(labels.take(cells)) for peaks, labels in keyframes])

    def nearness(self, points: np.ndarray) -> np.ndarray:
        """How near each point is to the map's peaks, as uint8."""
        return self._nearness.take(_wrapped(_cells(points)))

    def fits(self, points: np.ndarray, reach: int) -> np.ndarray:
        """Each row of points' total nearness, for shifts of up to `reach` cells in x and in y."""
        side = 2 * reach + 1
        padded = np.concatenate([self._nearness, self._nearness[: side * _SIDE]])
        squares = sliding_window_view(padded, side * _SIDE).reshape(-1, side, _SIDE)[..., :side]
        corners = _wrapped(_cells(points) - reach * (_SIDE + 1))
        return np.array([squares[row].sum(0, np.uint16) for row in corners])
