"""Cuts the work on a large scan into pieces, so that its intermediate images stay small.

A real radar's scan is one piece.
"""

from collections.abc import Callable, Sequence

import numpy as np

MOST_CELLS = 2**20


def pieces(length: int, across: int, multiple: int = 1) -> list[slice]:
    """Runs of `length` lines, each of which has `across` cells."""
    step = max(MOST_CELLS // (across * multiple), 1) * multiple
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def in_sectors(
    work: Callable[[slice], Sequence[np.ndarray]],
    shape: tuple[int, ...],
    reach: int,
    reuse: Sequence[np.ndarray] = (),
) -> Sequence[np.ndarray]:
    """The images that `work` would make of all spokes, though it gets only some at a time.

    A result's cell may depend on `reach` spokes to each side. The first results may overwrite the
    images in `reuse`, even if `work` reads those.
    """
    bins, spokes = shape
    first, *rest = pieces(spokes, bins, reach)
    if not rest:
        return work(first)

    def parts_of(sector: slice) -> list[np.ndarray]:
        start = max(sector.start - reach, 0)
        inner = np.s_[:, sector.start - start : sector.stop - start]
        return [part[inner] for part in work(slice(start, sector.stop + reach))]

    parts = parts_of(first)
    images = [*reuse, *(np.empty(shape, part.dtype) for part in parts[len(reuse) :])]
    for sector, following in zip([first, *rest], [*rest, None], strict=True):
        ahead = parts_of(following) if following else []  # before its edge is overwritten
        for image, part in zip(images, parts, strict=True):
            image[:, sector] = part
        parts = ahead
    return images
