"""A mosaic's cracks in order of chainage, each with a close-up."""

import math

import numpy as np
import pyproj

from radar_despeckle.formats.maps.page.content import CloseUp, ListedCrack
from radar_despeckle.formats.maps.page.images import coloured
from radar_despeckle.gpr.cracks.finder import Crack
from radar_despeckle.gpr.mapping.chainage import Route
from radar_despeckle.gpr.mapping.grey_levels import to_grey
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines.mosaic import Mosaic

CLOSE_UPS = 3000
"""On a page. Past that the most confident cracks have one, and the CSV alone has the rest."""
_SHARP_CLOSE_UPS = 500
_NARROWEST, _WIDEST, _AROUND = 2.0, 6.0, 0.6  # metres


def list_cracks(mosaic: Mosaic, route: Route, share: float) -> list[ListedCrack]:
    """`share` is the part of the page's limits that this mosaic may use."""
    if not (cracks := mosaic.cracks()):
        return []
    places = np.array([crack.position for crack in cracks])
    located, headings, white = route.locate(places), route.heading(places), mosaic.white_levels()
    degrees: list[tuple[float, float] | None] = [None] * len(cracks)
    if crs := mosaic.layout.crs:
        to_degrees = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
        degrees = list(zip(*to_degrees.transform(places.real, places.imag), strict=True))
    ranked = np.argsort([-crack.confidence for crack in cracks], kind="stable")
    pictured = set(ranked[: int(CLOSE_UPS * share)].tolist())
    rows = 80 if len(cracks) <= _SHARP_CLOSE_UPS * share else 40
    listed = []
    for number, index in enumerate(np.argsort(located.chainage).tolist(), 1):
        crack, close_up = cracks[index], None
        if index in pictured:
            close_up = _close_up(mosaic, crack, headings[index], white, rows)
        chainage, offset = float(located.chainage[index]), float(located.offset[index])
        listed.append(
            ListedCrack(number, index + 1, crack, chainage, offset, degrees[index], close_up)
        )
    return listed


def _close_up(
    mosaic: Mosaic, crack: Crack, heading: float, white: np.ndarray, rows: int
) -> CloseUp:
    """From above, lying left to right with chainage growing upwards, through all its depths."""
    ground = mosaic.layout.ground
    top = min(int(crack.depth / ground.thickness), ground.slices - 1)
    bottom = min(max(math.ceil(crack.bottom / ground.thickness), top + 1), ground.slices)
    chord = crack.course[-1] - crack.course[0]
    if (chord * np.exp(-1j * heading)).imag > 0:
        chord = -chord
    width = float(np.clip(abs(chord) + _AROUND, _NARROWEST, _WIDEST))
    window = Window.centred(crack.position, width / 3 / rows, rows, 3 * rows, np.angle(chord))
    grey = to_grey(mosaic.render(window, range(top, bottom)), white[top:bottom])
    usual, bright = np.quantile(grey, [0.5, 0.97], axis=(1, 2))
    return CloseUp(coloured(grey.max(axis=0)), width, top + int((bright - usual).argmax()))
