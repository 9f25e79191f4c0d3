"""A mosaic for each site, since a permittivity that was found at one does not hold at the next."""

from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pyproj

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.positioning.gnss import Projection
from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.gpr.swath import Bounds
from radar_despeckle.pipelines._live.setup import check_continuation
from radar_despeckle.pipelines.mosaic import Mosaic

SITE_REACH = 1000.0
"""Metres from the ground measured so far at which another site begins."""
Place = tuple[float, float]
"""Latitude and longitude."""

_EARTH = pyproj.Geod(ellps="WGS84")


def far_apart(one: Place, other: Place) -> bool:
    return bool(_EARTH.inv(*one[::-1], *other[::-1])[2] > SITE_REACH)


def site_folder(output: Path, current: Mosaic, settings: LiveSettings, place: Place) -> Path:
    """The first of `output`, `output/site_2` and so on that covers `place`, or else is free."""
    if _covers(current, settings, place):
        return current.folder
    for number in count(1):
        folder = output / f"site_{number}" if number > 1 else output
        if not folder.exists():
            break
        if folder == current.folder:
            continue
        with suppress(RadarError), Mosaic(folder) as mosaic:  # or it is not ours to continue
            check_continuation(mosaic, settings)
            if _covers(mosaic, settings, place):
                break
    return folder


def _covers(mosaic: Mosaic, settings: LiveSettings, place: Place) -> bool:
    if not mosaic.begun:
        return True
    try:
        position = complex(Projection(mosaic.layout.crs, *place)(*place))
    except RadarError:  # its map does not reach this far
        return False
    if settings.mosaic.imaging.permittivity:  # the user says that the ground is the same
        return True
    around = Bounds.around(position + SITE_REACH * np.array([1 + 1j, -1 - 1j]))
    return any(True for _ in mosaic.store.within(around))
