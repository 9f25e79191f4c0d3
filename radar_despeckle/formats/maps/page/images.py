"""Pictures as `data:` URLs."""

import base64
import io

import matplotlib
import numpy as np
from PIL import Image

COLOURS = 32
"""More would make the page larger, and could not be told apart."""
PALETTE = matplotlib.colormaps["viridis"](np.linspace(0, 1, COLOURS), bytes=True)[:, :3]
_INDEX = np.append(0, 1 + np.arange(255) * COLOURS // 255).astype(np.uint8)


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def coloured(grey: np.ndarray) -> str:
    """An 8-bit picture in colour, clear where it is 0."""
    image, file = Image.fromarray(_INDEX[grey]), io.BytesIO()
    image.putpalette([255, 255, 255, *PALETTE.ravel().tolist()])
    image.save(file, "png", transparency=0, compress_level=4)
    return data_url("image/png", file.getvalue())
