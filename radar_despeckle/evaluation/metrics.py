"""How close an image is to its clean reference. Both are float arrays with white at 1."""

import cv2
import numpy as np

EDGE_SHARE = 0.1  # of a clean image's pixels, those with the steepest gradient are its edges


def psnr(image: np.ndarray, clean: np.ndarray) -> float:
    return float(-10 * np.log10(max(np.square(image - clean).mean(dtype=float), 1e-20)))


def ssim(image: np.ndarray, clean: np.ndarray) -> float:
    """Structural similarity (Wang et al., 2004), with its Gaussian window of sigma 1.5."""

    def mean(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (11, 11), 1.5)[5:-5, 5:-5]

    a, b = image.astype(float), clean.astype(float)
    mean_a, mean_b = mean(a), mean(b)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    luminance = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (mean(a * b) - product) + 0.03**2) / (mean(a**2 + b**2) - squares + 0.03**2)
    return float((luminance * structure).mean())


def beta(image: np.ndarray, clean: np.ndarray) -> float:
    """The correlation between the two Laplacians: 1 if every edge is kept."""
    a, b = (cv2.Laplacian(x.astype(float), -1)[1:-1, 1:-1] for x in (image, clean))
    a, b = a - a.mean(), b - b.mean()
    return float((a * b).sum() / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-20))


def enl(image: np.ndarray, clean: np.ndarray, window: int = 16) -> float:
    """Equivalent number of looks: mean squared over variance, in the flattest tenth of `clean`."""

    def looks(values: np.ndarray) -> np.ndarray:
        rows, columns = (side // window for side in values.shape)
        tiles = values[: rows * window, : columns * window].reshape(rows, window, columns, window)
        return tiles.mean((1, 3), float) ** 2 / (tiles.var((1, 3), float) + 1e-10)

    flatness = looks(clean)
    return float(np.median(looks(image)[flatness >= np.quantile(flatness, 0.9)]))


def edge_f_score(gradient: np.ndarray, clean_gradient: np.ndarray) -> float:
    """The overlap between the steepest tenths of two gradient maps, pixel for pixel.

    Each map sets its own threshold, so neither gains from its scale.
    """
    found, true = (g > np.quantile(g, 1 - EDGE_SHARE) for g in (gradient, clean_gradient))
    return float(2 * (found & true).sum() / max(found.sum() + true.sum(), 1))
