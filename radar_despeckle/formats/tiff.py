"""TIFFs that are more than one plain image: stacks of pages or bands, and GeoTIFFs."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.pixels import check_size

MAX_VALUES, MAX_PAGES = 2**29, 10_000
_STRIP_ROWS = 64
_CACHE_BYTES = 2**26  # GDAL would keep up to a twentieth of the memory
_PLAIN_TYPES = ("uint8", "uint16", "float32", "float64")
_LAYOUT = {"compress": "deflate", "interleave": "band", "bigtiff": "if_safer"}
_GDAL_ERRORS = RasterioError, CPLE_BaseError, UnicodeDecodeError
_warnings_lock = threading.Lock()


class Band(NamedTuple):
    """One band of one page, as it is stored."""

    values: np.ndarray
    no_data: float | None
    scale: float
    offset: float

    def measured(self) -> np.ndarray:
        """The values that the band stands for, with NaN for no data."""
        absent = self._absent()
        unscaled = (self.scale, self.offset) == (1, 0)
        if unscaled and self.values.dtype.name in _PLAIN_TYPES and not absent.any():
            return self.values
        measured = np.empty(self.values.shape, np.float32)
        for rows in self._strips():
            measured[rows] = self.values[rows] * self.scale + self.offset
        measured[absent] = np.nan
        return measured

    def stored(self, measured: np.ndarray) -> np.ndarray:
        """Undoes `measured`, for a result of the same shape."""
        stored = np.empty_like(self.values)
        for rows in self._strips():
            stored[rows] = self._in_own_type(measured[rows])
        np.copyto(stored, self.values, where=self._absent())
        return stored

    def _strips(self) -> Iterator[slice]:
        """Runs of rows, since the arithmetic makes several copies in float64."""
        return (slice(row, row + _STRIP_ROWS) for row in range(0, len(self.values), _STRIP_ROWS))

    def _in_own_type(self, measured: np.ndarray) -> np.ndarray:
        values, dtype = (measured - self.offset) / self.scale, self.values.dtype
        if dtype.kind != "f":
            limits = np.iinfo(dtype)
            values = np.rint(np.nan_to_num(values)).clip(limits.min, limits.max)
            if self.no_data is not None:  # a measured pixel must not turn into no data
                values[values == self.no_data] += -1 if self.no_data == limits.max else 1
        return values.astype(dtype)

    def _absent(self) -> np.ndarray:
        return (self.values == self.no_data) | np.isnan(self.values)


def is_layered(path: Path) -> bool:
    """Whether it has pages, bands, a place, no-data or a pixel type that a plain image lacks."""
    try:
        with open_tiff(path) as file:
            return bool(
                file.subdatasets
                or _is_placed(file)
                or file.nodata is not None
                or file.dtypes[0] not in _PLAIN_TYPES
                or (file.scales[0], file.offsets[0]) != (1, 0)
                or (len(_data_bands(file)) > 1 and file.colorinterp[0] != ColorInterp.red)
            )
    except _GDAL_ERRORS:
        return False


def first_band(path: Path) -> tuple[Band, int]:
    """The first page's first band, and how many bands all the pages have."""
    with _naming_damage(path), rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES), open_tiff(path) as file:
        check_size(*file.shape)
        return _read(file, 1), max(len(file.subdatasets), 1) * len(_data_bands(file))


def rewrite_bands(
    source: Path, output: Path, change: Callable[[Band], np.ndarray], stage_in: Path | None = None
) -> None:
    """Copy a TIFF with each band of each page passed through `change`, and all else kept."""
    if output.suffix.lower() not in (".tif", ".tiff"):
        raise RadarError(f"{source} would lose its place, pages or bands as {output}; use .tif")
    with _naming_damage(source), open_tiff(source) as file:
        pages = file.subdatasets or [source]
    if len(pages) > MAX_PAGES:
        raise RadarError(f"{source} is past the limit of {MAX_PAGES:,} pages")
    total = 0
    options = rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True, GDAL_CACHEMAX=_CACHE_BYTES)
    with tiff_output(output, stage_in) as name, options:
        for number, page in enumerate(pages):
            with _naming_damage(source), open_tiff(page) as old:
                total += old.count * old.height * old.width
                if total > MAX_VALUES:
                    raise RadarError(f"{source} is past the limit of {MAX_VALUES:,} values")
                append = {"APPEND_SUBDATASET": "YES"} if number else {}
                with open_tiff(name, "w", **{**old.meta, **_LAYOUT, **append}) as new:
                    _copy_description(old, new)
                    for index in old.indexes:
                        band = _read(old, index)
                        new.write(change(band) if index in _data_bands(old) else band.values, index)


@contextmanager
def tiff_output(path: Path, stage_in: Path | None = None) -> Iterator[str]:
    """Yield a name for GDAL to write to, and then write `path` whole or not at all.

    GDAL only logs a write that fails while closing, as on a full disk, so Python writes.
    """
    try:
        with rasterio.MemoryFile() as memory:
            yield memory.name
            with atomic_output(path, stage_in) as draft:
                draft.write_bytes(memory.getbuffer())
    except RasterioError as error:
        raise RadarError(f"cannot write {path}: {error}") from None


def open_tiff(name: Path | str, mode: str = "r", **profile: Any) -> Any:
    """Without the warning that it has no place on the map."""
    with _warnings_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return rasterio.open(name, mode, **{"driver": "GTiff", **profile})


def _is_placed(file: Any) -> bool:
    return bool(not file.transform.is_identity or file.gcps[0] or file.rpcs)


def _data_bands(file: Any) -> list[int]:
    return [index for index in file.indexes if file.colorinterp[index - 1] != ColorInterp.alpha]


def _read(file: Any, index: int) -> Band:
    if "complex" in file.dtypes[0]:
        raise RadarError(f"{file.name} holds complex pixels: take their amplitude first")
    if file.colorinterp[0] == ColorInterp.palette:
        raise RadarError(f"{file.name} holds a palette's indices, which are not measurements")
    return Band(file.read(index), file.nodata, file.scales[index - 1], file.offsets[index - 1])


def _copy_description(old: Any, new: Any) -> None:
    for index in (0, *old.indexes):
        new.update_tags(index, **old.tags(index))
    for name in ("descriptions", "scales", "offsets", "units", "colorinterp"):
        setattr(new, name, getattr(old, name))
    if old.gcps[0]:
        new.gcps = old.gcps
    if old.rpcs:
        new.rpcs = old.rpcs
    if old.mask_flag_enums[0] == [MaskFlags.per_dataset]:
        new.write_mask(old.dataset_mask())


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _GDAL_ERRORS:
        raise RadarError(f"cannot read {path}: it is damaged or cut short") from None
