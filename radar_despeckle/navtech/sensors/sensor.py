"""From an image as a source stores it to a `Scan`."""

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.scan import Scan, Storage
from radar_despeckle.navtech.sensors import spoke_metadata
from radar_despeckle.navtech.sensors.full_scale import ScanScale, image_scale
from radar_despeckle.navtech.sensors.layouts import (
    BOREAS_UPGRADE_TIME,
    BOREAS_UPGRADED_BIN_SIZE,
    LAYOUTS,
    MAX_LOST_SPOKES,
    NOMINAL_AZIMUTHS,
    RADIATE_BINS,
)
from radar_despeckle.navtech.sensors.recognition import near_nominal, origin_of
from radar_despeckle.navtech.sensors.spoke_metadata import Metadata
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.pixels import as_grey

_STAMP_POSITIONS = {"start": 0.0, "middle": 0.5, "end": 1.0}
_STAMP_MARGIN = 0.2  # turns. A stamp further from the rows' times is on another clock.
_LARGEST_VALUE = 1e30  # beyond it lie infinity and the usual no-data marks of float images


class Sensor:
    """Unpacks one stream of scans, and holds its scale."""

    def __init__(self, settings: SensorSettings) -> None:
        self.settings = settings
        self.name = settings.sensor
        self.is_polar = self.name != "image"
        self._layout = LAYOUTS[self.name]
        self._scale = ScanScale()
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
        if settings.decibels and self.is_polar:
            raise RadarError("decibels is for sensor image: a radar's counts are logarithmic")

    def unpack(self, image: np.ndarray, stamp: int | None = None) -> Scan:
        """`stamp` is in nanoseconds since 1970."""
        settings, layout = self.settings, self._layout
        image = as_grey(image)
        if settings.decibels and image.dtype.kind != "f":
            raise RadarError(f"decibels needs float pixels, and these are {image.dtype}")
        metadata, azimuth_rows = self._arrangement(image)
        columns = spoke_metadata.RECORD.itemsize if metadata else 0
        storage = Storage(image, azimuth_rows, columns, settings.decibels)
        counts, missing = _finite(storage.counts())
        bins, spokes = counts.shape
        valid = np.ones(spokes, bool)
        if self.is_polar:
            valid = _any_by_column(counts)
            missing = _with_blank_rings(counts, missing) if valid.any() else missing
        bearings, period = (np.arange(spokes) + 0.5) / spokes, settings.scan_period
        bin_size = layout.bin_size
        if metadata:
            valid &= metadata.written
            if layout.flags_validity:
                valid &= metadata.records["flag"] == spoke_metadata.VALID
            bearings = metadata.bearings()
            period = metadata.seconds_spanned() / float(np.ptp(bearings[metadata.written]))
            period = period if 0.01 < period < 10 else settings.scan_period
            if self.name == "boreas" and metadata.unix_time > BOREAS_UPGRADE_TIME:
                bin_size = BOREAS_UPGRADED_BIN_SIZE
        bin_size = settings.range_resolution or bin_size
        offset = layout.range_offset + settings.range_offset
        try:
            full_scale, scale_error = settings.full_scale or self._full_scale(counts), ""
        except RadarError as error:
            full_scale, scale_error = np.nan, str(error)
        return Scan(
            counts=counts,
            stamp=stamp,
            polar=self.is_polar,
            full_scale=full_scale,
            scale_error=scale_error,
            bin_size=bin_size,
            first_range=layout.first_bin_centre * bin_size + offset,
            bearings=bearings,
            evenly_spaced=metadata is None,
            clockwise=settings.clockwise,
            geometry_error="" if metadata else self._geometry_error(bins, spokes),
            valid=valid,
            missing=missing,
            period=period,
            start=self._start(storage, metadata, stamp, period),
            storage=storage,
        )

    def _full_scale(self, counts: np.ndarray) -> float:
        return self._scale.of(counts) if self.is_polar else image_scale(counts)

    def _start(
        self, storage: Storage, metadata: Metadata | None, stamp: int | None, period: float
    ) -> float:
        """Seconds from the stamp to the start of the turn."""
        position: str = self.settings.stamp_position
        if position == "auto":
            if metadata and stamp is not None:
                start = metadata.seconds_after(stamp)
                if -_STAMP_MARGIN <= -start / period <= 1 + _STAMP_MARGIN:
                    return start
            position = "start" if self._is_sweep(storage) else self._layout.stamp_position
        return -period * _STAMP_POSITIONS[position]

    def _is_sweep(self, storage: Storage) -> bool:
        """Whether it is navtech_radar_ros2's: the one driver that sends mono16 azimuth rows."""
        return self.name == "navtech" and storage.azimuth_rows and storage.image.dtype == np.uint16

    def _geometry_error(self, bins: int, spokes: int) -> str:
        """Why the cells of a scan without encoder angles cannot be placed, if they cannot."""
        settings = self.settings
        if not self.is_polar:
            return ""
        if self.name == "radiate" and bins != RADIATE_BINS and not settings.range_resolution:
            return (
                f"this scan has {bins} range bins and radiate's have {RADIATE_BINS}: set sensor, "
                "or for a cropped or resized scan its range_resolution"
            )
        turn = settings.azimuths or NOMINAL_AZIMUTHS
        if spokes < turn - MAX_LOST_SPOKES:
            return (
                f"a partial sweep of {spokes} azimuths out of {turn} does not say which are "
                "missing; if this radar's whole turn has fewer, set azimuths"
            )
        if spokes > turn + MAX_LOST_SPOKES and (settings.azimuths or near_nominal(spokes)):
            return f"{spokes} azimuths are more than one turn of {turn}; if not, set azimuths"
        return ""

    def _arrangement(self, image: np.ndarray) -> tuple[Metadata | None, bool]:
        """The rows' metadata if there is any, and whether rows are azimuths."""
        if not self.is_polar:
            return None, False
        rows, columns = image.shape
        metadata = spoke_metadata.read_metadata(image)
        if metadata:
            bins = columns - spoke_metadata.RECORD.itemsize
            origin = origin_of(metadata, bins)
            foreign = origin not in (None, self.name) and not self.settings.range_resolution
            if foreign or self._layout.metadata == "never" or self._too_long(bins):
                raise self._foreign(image, origin)
            return metadata, True
        if self._layout.metadata == "always":
            if not image.any() and columns > spoke_metadata.RECORD.itemsize:
                return None, True  # blank, metadata and all
            raise RadarError(
                f"this {rows} x {columns} {image.dtype} scan lacks the 11 bytes of time and angle "
                f"that start each row from {self.name}"
            )
        azimuth_rows = self._azimuth_rows(image)
        if self._too_long(columns if azimuth_rows else rows):
            raise self._foreign(image, None)
        return None, azimuth_rows

    def _azimuth_rows(self, image: np.ndarray) -> bool:
        settings, (rows, columns) = self.settings, image.shape
        if settings.azimuth_axis != "auto":
            return settings.azimuth_axis == "rows"
        turn = settings.azimuths or NOMINAL_AZIMUTHS
        fits_rows, fits_columns = near_nominal(rows, turn), near_nominal(columns, turn)
        if self.name == "radiate":
            if columns <= 1.1 * turn:
                return False
            if not settings.range_resolution:
                raise self._foreign(image, None)
        if fits_rows != fits_columns:
            return fits_rows
        if self.name == "navtech" and image.dtype == np.uint16 and rows < turn < columns:
            return True  # a partial sweep
        raise RadarError(
            f"cannot tell which side of a {rows} x {columns} scan is azimuth, since not "
            f"exactly one is near {turn}: set azimuth_axis to rows or columns"
        )

    def _too_long(self, bins: int) -> bool:
        """Whether the data set's radar has fewer bins, so that its bin size cannot be trusted."""
        return not self.settings.range_resolution and bins > (self._layout.most_bins or bins)

    def _foreign(self, image: np.ndarray, origin: str | None) -> RadarError:
        rows, columns = image.shape
        advice = f" to {origin}" if origin else ", and for navtech its range_resolution"
        return RadarError(
            f"this {rows} x {columns} scan is not from {self.name}: set sensor{advice}"
        )


def _finite(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The cells with 0 for those that hold no number, and a mask of those."""
    if cells.dtype.kind != "f":
        return cells, None
    missing = ~(abs(cells) < _LARGEST_VALUE)
    return (np.where(missing, np.float32(0), cells), missing) if missing.any() else (cells, None)


def _with_blank_rings(counts: np.ndarray, missing: np.ndarray | None) -> np.ndarray | None:
    """`missing`, plus the ranges that are zero all the way round: noise alone never is."""
    blank = ~_any_by_column(counts.T)
    if not blank.any():
        return missing
    rings = np.broadcast_to(blank[:, None], counts.shape)
    return rings if missing is None else missing | rings


def _any_by_column(counts: np.ndarray) -> np.ndarray:
    """`counts.any(axis=0)`. A few rows nearly always settle it."""
    found = np.asarray(counts[::64].any(axis=0))
    found[~found] = counts[:, ~found].any(axis=0)
    return found
