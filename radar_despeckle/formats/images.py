"""Grey image files, at the bit depth they were saved with."""

from contextlib import suppress
from pathlib import Path

import cv2
import imagesize
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.pixels import as_grey, check_size

# The pixel types that each format holds. OpenCV would cut any other down to 8 bits.
_PIXEL_TYPES = {
    **dict.fromkeys((".png", ".pgm"), ("uint8", "uint16")),
    **dict.fromkeys((".tif", ".tiff"), ("uint8", "uint16", "float32", "float64")),
    **dict.fromkeys((".bmp", ".jpg", ".jpeg"), ("uint8",)),
}


def is_image(path: Path) -> bool:
    """Whether the name is an image's. Hidden files, such as macOS's `._1.png`, are not."""
    return path.suffix.lower() in _PIXEL_TYPES and not path.name.startswith(".")


def list_images(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_image(path) and not path.is_dir())


def pixels_in(path: Path) -> int:
    """From the file's header. 0 if that is damaged, which reading it will say."""
    with suppress(OSError, ValueError):
        width, height = imagesize.get(path)
        return max(width, 0) * height
    return 0


def is_layered(path: Path) -> bool:
    """Whether it is a TIFF with more to it than `write_image` would keep."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return False
    from radar_despeckle.formats import tiff  # slow to import

    return tiff.is_layered(path)


def read_image(path: Path, first_of_stack: bool = False) -> np.ndarray:
    """A TIFF's no-data becomes NaN. Several pages or bands are refused, unless one will do."""
    if is_layered(path):
        from radar_despeckle.formats.tiff import first_band

        band, bands = first_band(path)
        if bands > 1 and not first_of_stack:
            raise RadarError(
                f"{path} has {bands} pages or bands: despeckle and denoise keep those, but this "
                "takes one image a file"
            )
        return as_grey(band.measured())
    try:
        width, height = imagesize.get(path)
        check_size(height, width)
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        if image is None:
            raise RadarError("it is damaged, cut short or not an image")
        return as_grey(image)
    except (OSError, ValueError, cv2.error) as error:
        cause = "it is empty or not an image" if isinstance(error, cv2.error) else error
        raise RadarError(f"cannot read {path}: {cause}") from None


def write_image(path: Path, image: np.ndarray, stage_in: Path | None = None) -> None:
    """Write a grey or BGR image, whole or not at all."""
    suffix = path.suffix.lower()
    if image.dtype.name not in _PIXEL_TYPES.get(suffix, ()):
        raise RadarError(f"cannot write {path}: '{suffix}' does not hold {image.dtype}; use .tif")
    with atomic_output(path, stage_in) as draft:
        draft.write_bytes(cv2.imencode(suffix, image)[1].data)
