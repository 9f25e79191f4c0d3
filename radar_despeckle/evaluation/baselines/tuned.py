"""The classical filters, set up for one kind of noise."""

from collections.abc import Collection, Sequence
from functools import partial
from importlib.util import find_spec

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.baselines import filters
from radar_despeckle.evaluation.baselines.filters import Filter, on_logarithm
from radar_despeckle.evaluation.metrics import psnr
from radar_despeckle.evaluation.real_scans.scores import NEPERS

NAMES = {
    "gaussian": "Gaussian blur",
    "lee": "Lee",
    "srad": "SRAD",
    "nlm": "Non-local means",
    "bm3d": "BM3D",
}
STRENGTHS = (0.5, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0)  # times the noise; for a blur, pixels


def chosen(setting: str) -> list[str]:
    """The keys of `NAMES` that a setting asks for. `all` has BM3D only if it is installed."""
    installed = [key for key in NAMES if key != "bm3d" or find_spec("bm3d")]
    keys = {"all": installed, "none": []}.get(setting, setting.replace(",", " ").split())
    if not set(keys) <= set(NAMES):
        raise RadarError(f"filters = '{setting}': must be all, none or some of {' '.join(NAMES)}")
    if not set(keys) <= set(installed):
        raise RadarError("BM3D is not installed: pip install bm3d (for non-commercial use only)")
    return keys


def for_speckle(factors: np.ndarray, strength: float) -> dict[str, Filter]:
    """Filters for images multiplied by noise like `factors`."""
    mean, logs = float(factors.mean()), np.log(np.maximum(factors, 1e-3))
    noise, bias = strength * float(factors.std()) / mean, float(logs.mean())
    sigma = strength * float(logs.std())
    return {
        "gaussian": lambda image: filters.gaussian(image, strength) / mean,
        "lee": lambda image: filters.lee(image, noise) / mean,
        "srad": lambda image: filters.srad(image, noise, steps=100) / mean,
        "nlm": on_logarithm(partial(filters.non_local_means, sigma=sigma), bias),
        "bm3d": on_logarithm(partial(filters.bm3d, noise=strength * logs), bias),
    }


def for_scans(strength: float) -> dict[str, Filter]:
    """Filters for range x azimuth scans, each told the noise of the scan that it is given."""

    def sigma(scan: np.ndarray) -> float:
        return strength * float(_receiver_noise(scan).std())

    def srad(scan: np.ndarray) -> np.ndarray:
        return np.log(filters.srad(np.exp(scan * NEPERS), sigma(scan) * NEPERS)) / NEPERS

    return {
        "gaussian": partial(filters.gaussian, pixels=strength),
        "lee": lambda scan: filters.lee(scan, sigma(scan), additive=True),
        "srad": srad,
        "nlm": lambda scan: filters.non_local_means(scan, sigma(scan)),
        "bm3d": lambda scan: filters.bm3d(scan, strength * _receiver_noise(scan)),
    }


def _receiver_noise(scan: np.ndarray) -> np.ndarray:
    """Differences of neighbouring spokes at long range, where there is little else."""
    far = scan[-len(scan) // 3 :, : scan.shape[1] // 2 * 2]
    return (far[:, ::2] - far[:, 1::2]) / np.float32(np.sqrt(2))


def at_their_best(
    keys: Collection[str],
    candidates: Sequence[dict[str, Filter]],
    pairs: Sequence[tuple[np.ndarray, np.ndarray]],
) -> dict[str, Filter]:
    """Each filter at the strength with the highest PSNR on the middles of a few of `pairs`.

    That is tuning on the test images, which the networks do not get.
    """
    middles = [
        [
            image[tuple(slice(max(n // 2 - 64, 0), n // 2 + 64) for n in image.shape)]
            for image in pair
        ]
        for pair in pairs[:: len(pairs) // 4 + 1]
    ]

    def quality(denoise: Filter) -> float:
        return sum(psnr(denoise(noisy).clip(0, 1), clean) for noisy, clean in middles)

    return {NAMES[key]: max((c[key] for c in candidates), key=quality) for key in keys}
