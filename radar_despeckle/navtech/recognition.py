"""Which sensor made a scan, where the scan itself says so."""

from datetime import datetime, timezone

import numpy as np

from radar_despeckle.navtech import spoke_metadata

NOMINAL_AZIMUTHS = 400
RADIATE_BINS = 576
_OTHER_RADARS_BINS = (2856, 3360, 3768, 6848)


def near_nominal(length: int) -> bool:
    """Whether an axis could be a Navtech's azimuths, with some lost or repeated."""
    return 0.8 * NOMINAL_AZIMUTHS <= length <= 1.1 * NOMINAL_AZIMUTHS


def has_radiate_shape(rows: int, columns: int) -> bool:
    return rows == RADIATE_BINS and abs(columns - NOMINAL_AZIMUTHS) <= 10


def contradicts_radiate(rows: int, columns: int) -> bool:
    """Whether the shape is one that other Navtech sources have."""
    azimuth_rows = abs(rows - NOMINAL_AZIMUTHS) <= 10 and columns >= RADIATE_BINS
    return azimuth_rows or near_nominal(columns) and rows in _OTHER_RADARS_BINS


def recognise(image: np.ndarray) -> str | None:
    """The data set whose metadata, bin count and date `image` has."""
    metadata = spoke_metadata.read_metadata(image)
    return origin_of(metadata, image.shape[1]) if metadata else None


def origin_of(metadata: spoke_metadata.Metadata, columns: int) -> str | None:
    bins = columns - spoke_metadata.RECORD.itemsize
    year = datetime.fromtimestamp(metadata.unix_time, timezone.utc).year
    if metadata.ticks_a_second == 1e9:
        return "mulran" if bins == 3360 and year == 2019 else None
    if bins == 3768 and year == 2019:
        return "oxford"
    before_upgrade, after = bins == 3360 and year in (2020, 2021), bins == 6848 and year >= 2021
    return "boreas" if before_upgrade or after else None
