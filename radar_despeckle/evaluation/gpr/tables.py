"""The experiments of the median filter's paper, on simulated roads kept out of training."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import cv2
import numpy as np
from tqdm import tqdm

from radar_despeckle.evaluation.baselines import filters
from radar_despeckle.evaluation.comparison import markdown_table
from radar_despeckle.evaluation.gpr.crack_scores import CrackScore, crack_scores, with_shallow_pipes
from radar_despeckle.evaluation.gpr.roads import grey_slices, roads
from radar_despeckle.evaluation.metrics import psnr
from radar_despeckle.evaluation.settings import GprEvaluationSettings
from radar_despeckle.gpr.median_filter import AdaptiveMedian, ClassicMedian, LearnedMedian
from radar_despeckle.gpr.median_filter.window_medians import WINDOWS
from radar_despeckle.gpr.simulator.noise import NOISES, Noise, add_noise

Method = Callable[[np.ndarray, float], np.ndarray]
"""From an 8-bit image and its noise's standard deviation, in grey levels, to grey levels."""

# A name, the density of impulses and the variance of the other noises. The last is the paper's.
_LEVELS = (("low", 0.05, 0.001), ("middle", 0.1, 0.01), ("high", 0.2, 0.08))


def tables(settings: GprEvaluationSettings) -> Iterator[str]:
    """Each experiment as Markdown, as it finishes."""
    learned = LearnedMedian(settings.median_policy)
    slices = grey_slices("test", settings.slices)
    methods = baseline_methods() | median_methods(learned)
    gains = {
        noise: psnr_gains(slices, noise, methods, settings.seed) for noise in _progress(NOISES)
    }
    yield _markdown(
        f"PSNR gain in dB, the mean of {len(slices)} slices",
        ["Filter", *NOISES],
        ([name, *(f"{gains[noise][name]:.2f}" for noise in NOISES)] for name in methods),
    )
    yield _markdown(
        "Windows evaluated for each pixel, and PSNR gain in dB",
        ["Noise", "Classic", "Learned", "Fewer", "Classic's gain", "Learned gain"],
        _window_rows(slices, learned, settings.seed),
    )
    test_roads = [with_shallow_pipes(road) for road in roads("test", settings.roads, 30.0)]
    scores = crack_scores(_progress(test_roads), learned, settings.cracks, settings.seed)
    pipes = sum(target.kind == "pipe" for road in test_roads for target in road.targets)
    yield _markdown(
        f"Cracks in {len(test_roads)} roads that also hold {pipes} pipes, with median errors",
        ["Slices", "Found", "False alarms", "Place", "Depth", "Length"],
        ([name, *_crack_row(score)] for name, score in scores.items()),
    )


def median_methods(learned: LearnedMedian) -> dict[str, list[Method]]:
    methods: dict[str, list[Method]] = {
        f"Median {side} x {side}": [partial(_median, side=side)] for side in WINDOWS
    }
    methods["Classic adaptive median"] = [lambda image, _: ClassicMedian()(image)]
    methods["Learned adaptive median"] = [lambda image, _: learned(image)]
    return methods


def baseline_methods() -> dict[str, list[Method]]:
    """Each in several strengths, of which the best counts, and told how strong the noise is."""

    def gaussian(image: np.ndarray, _: float, width: float) -> np.ndarray:
        return cv2.GaussianBlur(image.astype(np.float32), (0, 0), width)

    def bilateral(image: np.ndarray, sigma: float, tolerance: float) -> np.ndarray:
        return cv2.bilateralFilter(image.astype(np.float32), 11, tolerance * sigma, 3)

    def wiener(image: np.ndarray, sigma: float, side: int) -> np.ndarray:
        return filters.lee(image.astype(np.float32), sigma, side, additive=True)

    def non_local_means(image: np.ndarray, sigma: float, strength: float) -> np.ndarray:
        return filters.non_local_means(image.astype(np.float32), strength * sigma)

    return {
        "Gaussian": [partial(gaussian, width=width) for width in (1, 2, 3, 4)],
        "Bilateral": [partial(bilateral, tolerance=tolerance) for tolerance in (2, 3, 6)],
        "Wiener": [partial(wiener, side=side) for side in (5, 7, 11)],
        "Non-local means": [partial(non_local_means, strength=s) for s in (0.8, 1.3)],
    }


def psnr_gains(
    slices: Sequence[np.ndarray],
    noise: Noise,
    methods: Mapping[str, list[Method]],
    seed: int,
    **level: float,
) -> dict[str, float]:
    gains = {name: np.zeros(len(variants)) for name, variants in methods.items()}
    for clean, noisy in zip(slices, _noisy(slices, noise, seed, **level), strict=True):
        before = psnr(noisy / 255, clean / 255)
        sigma = float(np.std(noisy.astype(float) - clean))
        for name, variants in methods.items():
            gains[name] += [psnr(f(noisy, sigma) / 255, clean / 255) - before for f in variants]
    return {name: float(total.max()) / len(slices) for name, total in gains.items()}


def windows_per_pixel(
    median: AdaptiveMedian, slices: Sequence[np.ndarray], noise: Noise, seed: int, **level: float
) -> float:
    images = _noisy(slices, noise, seed, **level)
    return float(np.mean([median.counted(image)[1] / image.size for image in images]))


def _median(image: np.ndarray, _: float, side: int) -> np.ndarray:
    return cv2.medianBlur(image, side)


def _noisy(
    slices: Sequence[np.ndarray], noise: Noise, seed: int, **level: float
) -> Iterator[np.ndarray]:
    rng = np.random.default_rng([seed, NOISES.index(noise)])
    return (add_noise(clean, noise, rng, **level) for clean in slices)


def _window_rows(
    slices: Sequence[np.ndarray], learned: LearnedMedian, seed: int
) -> Iterator[list[str]]:
    adaptive = {name: f for name, f in median_methods(learned).items() if "adaptive" in name}
    for noise in NOISES[1::-1]:
        for name, density, variance in _LEVELS:
            level = {"density": density, "variance": variance, "mean": 0.01 * variance / 0.08}
            classic, ours = (
                windows_per_pixel(median, slices, noise, seed, **level)
                for median in (ClassicMedian(), learned)
            )
            amount = f"{density:.0%}" if noise == "impulse" else f"variance {variance}"
            gains = psnr_gains(slices, noise, adaptive, seed, **level).values()
            yield [
                f"{noise}, {name} ({amount})",
                f"{classic:.2f}",
                f"{ours:.2f}",
                f"{round(100 * (1 - ours / classic))}%",
                *(f"{gain:.2f}" for gain in gains),
            ]


def _crack_row(score: CrackScore) -> list[str]:
    errors = np.median(np.abs(score.errors), axis=0) if score.errors else [None] * 3
    return [
        f"{score.found} of {score.cracks} ({score.found / max(score.cracks, 1):.1%})",
        f"{score.false_alarms} of {score.reported} "
        f"({score.false_alarms / max(score.reported, 1):.1%})",
        *("" if error is None else f"{100 * error:.1f} cm" for error in errors),
    ]


def _progress(items: Sequence) -> tqdm:
    return tqdm(items, disable=None, leave=False)


def _markdown(title: str, header: list[str], rows: Iterable[list[str]]) -> str:
    return f"{title}\n\n{markdown_table([header, *rows])}"
