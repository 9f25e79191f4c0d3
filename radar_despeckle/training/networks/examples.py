"""What a network learns from: patches of noisy input, with their targets."""

from typing import NamedTuple, Protocol

import numpy as np


class Example(NamedTuple):
    """Float32 patches of one shape, with white at 1."""

    noisy: np.ndarray
    target: np.ndarray
    counted: np.ndarray  # the weight of each pixel's error


class Source(Protocol):
    def example(self, size: int, rng: np.random.Generator) -> Example:
        """A random example, at most `size` pixels a side. All of one size have one shape."""


def supervised(noisy: np.ndarray, target: np.ndarray) -> Example:
    return Example(noisy, target, np.ones_like(noisy))


def random_window(
    shape: tuple[int, ...], size: int, rng: np.random.Generator
) -> tuple[slice, slice]:
    top, left = (rng.integers(max(side - size, 0) + 1) for side in shape)
    return np.s_[top : top + size, left : left + size]
