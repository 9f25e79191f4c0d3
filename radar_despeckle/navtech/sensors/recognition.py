"""Which sensor made a scan, where the scan itself says so."""

from datetime import date, datetime, timezone

import numpy as np

from radar_despeckle.navtech.sensors import spoke_metadata
from radar_despeckle.navtech.sensors.layouts import NOMINAL_AZIMUTHS, RADIATE_BINS
from radar_despeckle.navtech.sensors.spoke_metadata import Metadata

_FOMO_DAYS = date(2024, 11, 1), date(2025, 11, 30)


def near_nominal(length: int, turn: int = NOMINAL_AZIMUTHS) -> bool:
    """Whether an axis could be a Navtech's azimuths, with some lost or repeated."""
    return 0.8 * turn <= length <= 1.1 * turn


def has_radiate_shape(rows: int, columns: int) -> bool:
    return rows == RADIATE_BINS and abs(columns - NOMINAL_AZIMUTHS) <= 10


def recognise(image: np.ndarray, stamp: int | None = None) -> str | None:
    """The data set whose metadata, bin count and date `image` has.

    Boreas's upgraded radar is also FoMo's, and many others'. The `stamp` in the file's name tells
    them apart: Boreas takes the middle row's time, and FoMo the first's.
    """
    metadata = spoke_metadata.read_metadata(image)
    if metadata is None:
        return None
    bins = image.shape[1] - spoke_metadata.RECORD.itemsize
    origin = origin_of(metadata, bins)
    if origin or bins != 6848 or stamp is None:
        return origin
    share = -metadata.seconds_after(stamp) / max(metadata.seconds_spanned(), 1e-9)
    if abs(share - 0.5) < 0.02:
        return "boreas"
    return "fomo" if share == 0 and _FOMO_DAYS[0] <= _day(metadata) <= _FOMO_DAYS[1] else None


def origin_of(metadata: Metadata, bins: int) -> str | None:
    year = _day(metadata).year
    if metadata.ticks_a_second == 1e9:
        return "mulran" if bins == 3360 and year == 2019 else None
    if bins == 3768 and year == 2019:
        return "oxford"
    before_upgrade, after = bins == 3360 and year in (2020, 2021), bins == 6848 and year == 2021
    return "boreas" if before_upgrade or after else None


def _day(metadata: Metadata) -> date:
    return datetime.fromtimestamp(metadata.unix_time, timezone.utc).date()
