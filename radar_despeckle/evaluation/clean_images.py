"""Clean images, to put speckle on."""

from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.images import list_images, read_image
from radar_despeckle.pixels import type_scale


def read_clean_images(folder: Path, limit: int = 0) -> list[np.ndarray]:
    """A folder's grey images, or its first `limit`, as float32 with white at 1."""
    paths = list_images(folder) if folder.is_dir() else [folder]
    if not paths:
        raise RadarError(f"{folder} holds no images")
    images = []
    for path in paths[: limit or None]:
        image = read_image(path)
        if not np.isfinite(image).all():
            raise RadarError(f"{path} holds NaN or infinite pixels")
        images.append(np.divide(image, type_scale(image.dtype), dtype=np.float32))
    return images
