"""What counts as an image here, and its value scale."""

import cv2
import numpy as np

from radar_despeckle.errors import RadarError

MAX_PIXELS = 2**25
MAX_SIDE = 32_000  # OpenCV's remap stops at 32,767


def check_size(height: int, width: int) -> None:
    if max(height, width) > MAX_SIDE or max(height, 0) * width > MAX_PIXELS:
        raise RadarError(
            f"{height} x {width} is past the limit of {MAX_PIXELS:,} pixels and {MAX_SIDE:,} a side"
        )


def as_grey(image: np.ndarray) -> np.ndarray:
    """`image` as a 2D array of uint8, uint16 or floats. Grey stored as RGB or RGBA is accepted."""
    image = np.asarray(image)
    if image.size == 0 or not (image.ndim == 2 or image.ndim == 3 and image.shape[2] in (1, 3, 4)):
        raise RadarError(f"expected a grey image of rows x columns, got the shape {image.shape}")
    check_size(*image.shape[:2])
    if image.dtype.kind != "f" and image.dtype.name not in ("uint8", "uint16"):
        raise RadarError(f"expected uint8, uint16 or float pixels, got {image.dtype}")
    if image.ndim == 3:
        colours = image[..., :3]
        image = image[..., 0]
        if not all(np.array_equal(image, c, equal_nan=True) for c in np.moveaxis(colours, 2, 0)):
            raise RadarError("the image is in colour, so its values are not radar counts")
    return image.astype(image.dtype.newbyteorder("="), copy=False)


def type_scale(dtype: np.dtype) -> float:
    """The value of white in a pixel type."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def to_pixels(values: np.ndarray, dtype: np.dtype, full_scale: float) -> np.ndarray:
    """Fractions of `full_scale` as `dtype`. Integers are rounded and clipped; floats are not."""
    if dtype.kind == "f":
        return (values * np.float32(full_scale)).astype(dtype, copy=False)
    depth = cv2.CV_8U if dtype == np.uint8 else cv2.CV_16U
    return cv2.addWeighted(values, full_scale, values, 0, 0, dtype=depth)
