"""The sensors' layouts: from an image as a source stores it to a `Scan`."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech import spoke_metadata
from radar_despeckle.navtech.recognition import (
    NOMINAL_AZIMUTHS,
    RADIATE_BINS,
    contradicts_radiate,
    near_nominal,
    origin_of,
)
from radar_despeckle.navtech.scan import Scan, Storage
from radar_despeckle.navtech.sensor_settings import SensorSettings
from radar_despeckle.navtech.spoke_metadata import Metadata
from radar_despeckle.pixels import as_grey, type_scale

BOREAS_UPGRADE_TIME, BOREAS_UPGRADED_BIN_SIZE = 1632182400, 0.04381
_STAMP_POSITIONS = {"start": 0.0, "middle": 0.5, "end": 1.0}


@dataclass(frozen=True)
class _Layout:
    bin_size: float  # metres; 0 if only the user knows
    stamp_position: str
    metadata: Literal["never", "optional", "always"] = "never"
    flags_validity: bool = False
    first_bin_centre: float = 0.5  # in bins
    range_offset: float = 0.0
    working_bins: int = RADIATE_BINS  # in its usual scan


_LAYOUTS = {
    "radiate": _Layout(0.173611, "middle"),
    "oxford": _Layout(0.0432, "start", "always", flags_validity=True, working_bins=942),
    "boreas": _Layout(
        0.0596, "middle", "always", first_bin_centre=0.0, range_offset=-0.31, working_bins=840
    ),
    "mulran": _Layout(0.0596, "end", "optional", working_bins=840),
    "navtech": _Layout(0.0, "end", "optional"),
    "image": _Layout(1.0, "middle"),
}


class Sensor:
    def __init__(self, settings: SensorSettings) -> None:
        self.settings = settings
        self.name = settings.sensor
        self.is_polar = self.name != "image"
        self._layout = _LAYOUTS[self.name]
        self.working_shape = self._layout.working_bins, NOMINAL_AZIMUTHS
        if not (settings.range_resolution or self._layout.bin_size):
            raise RadarError(
                "sensor navtech needs range_resolution: the metres a bin, from the radar's "
                "configuration (which gives it in units of 0.1 mm)"
            )
        if 0 < settings.range_resolution < 0.001:
            raise RadarError(
                f"range_resolution = {settings.range_resolution}: must be 1 mm or more"
            )

    def unpack(self, image: np.ndarray) -> Scan:
        image = as_grey(image)
        metadata, azimuth_rows = self._arrangement(image)
        storage = Storage(image, azimuth_rows, spoke_metadata.RECORD.itemsize if metadata else 0)
        counts, missing = _finite(image[:, storage.metadata_columns :])
        counts = cv2.transpose(counts) if azimuth_rows else np.ascontiguousarray(counts)
        spokes = counts.shape[1]
        valid = _any_by_column(counts) if self.is_polar else np.ones(spokes, bool)
        bearings, period = (np.arange(spokes) + 0.5) / spokes, self.settings.scan_period
        bin_size = self._layout.bin_size
        if metadata:
            valid &= metadata.written
            if self._layout.flags_validity:
                valid &= metadata.records["flag"] == spoke_metadata.VALID
            bearings = metadata.bearings()
            period = metadata.seconds_spanned() / float(np.ptp(bearings[metadata.written]))
            period = period if 0.01 < period < 10 else self.settings.scan_period
            if self.name == "boreas" and metadata.unix_time > BOREAS_UPGRADE_TIME:
                bin_size = BOREAS_UPGRADED_BIN_SIZE
        bin_size = self.settings.range_resolution or bin_size
        offset = self._layout.range_offset + self.settings.range_offset
        stamp = self.settings.stamp_position
        return Scan(
            counts=counts,
            full_scale=self._full_scale(counts),
            bin_size=bin_size,
            first_range=self._layout.first_bin_centre * bin_size + offset,
            bearings=bearings,
            evenly_spaced=metadata is None,
            clockwise=self.settings.clockwise,
            valid=valid,
            missing=missing.T if azimuth_rows and missing is not None else missing,
            period=period,
            start=-period
            * _STAMP_POSITIONS.get(stamp, _STAMP_POSITIONS[self._layout.stamp_position]),
            storage=storage,
        )

    def _arrangement(self, image: np.ndarray) -> tuple[Metadata | None, bool]:
        """The rows' metadata if there is any, and whether rows are azimuths."""
        if not self.is_polar:
            return None, False
        rows, columns = image.shape
        metadata = spoke_metadata.read_metadata(image)
        chosen = self.settings.range_resolution > 0
        if metadata:
            origin = origin_of(metadata, columns)
            if self._layout.metadata == "never" or origin not in (None, self.name) and not chosen:
                advice = f"set sensor to {origin or 'the one that made it'}"
                raise RadarError(f"this {rows} x {columns} scan is not from {self.name}: {advice}")
            return metadata, True
        if self._layout.metadata == "always":
            if not image.any() and columns > spoke_metadata.RECORD.itemsize:
                return None, True  # blank, metadata and all
            raise RadarError(
                f"this {rows} x {columns} {image.dtype} scan lacks the 11 bytes of time and angle "
                f"that start each row from {self.name}"
            )
        if self.settings.azimuth_axis != "auto":
            return None, self.settings.azimuth_axis == "rows"
        if self.name == "radiate":
            if contradicts_radiate(rows, columns) and not chosen:
                raise RadarError(
                    f"this {rows} x {columns} scan is not from radiate (576 x 400): "
                    "set sensor, and for navtech its range_resolution"
                )
            if not contradicts_radiate(rows, columns):
                return None, False
        if near_nominal(rows) == near_nominal(columns):
            raise RadarError(
                f"cannot tell which side of a {rows} x {columns} scan is azimuth, since not "
                f"exactly one is near {NOMINAL_AZIMUTHS}: set azimuth_axis to rows or columns"
            )
        return None, near_nominal(rows)

    def _full_scale(self, counts: np.ndarray) -> float:
        if self.settings.full_scale:
            return self.settings.full_scale
        # One driver puts 8-bit counts in mono16. True 16-bit counts pass 255 with noise alone.
        if self.is_polar and counts.dtype == np.uint16 and counts.max() <= 255:
            return 255.0
        # Counts cast to float without scaling: no noise floor is twice as bright as white.
        if self.is_polar and counts.dtype.kind == "f":
            floor = np.median(counts[::8].astype(np.float64))
            return 1.0 if floor <= 2 else 255.0 if floor <= 255 else 65535.0
        return type_scale(counts.dtype)


def _finite(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The cells with floats as finite float32, and a mask of those that were not finite."""
    if cells.dtype.kind != "f":
        return cells, None
    with np.errstate(over="ignore", invalid="ignore"):
        cells = cells.astype(np.float32, copy=False)
    missing = ~np.isfinite(cells)
    return (np.where(missing, np.float32(0), cells), missing) if missing.any() else (cells, None)


def _any_by_column(counts: np.ndarray) -> np.ndarray:
    """`counts.any(axis=0)`. A few rows nearly always settle it."""
    found = np.asarray(counts[::64].any(axis=0))
    found[~found] = counts[:, ~found].any(axis=0)
    return found
