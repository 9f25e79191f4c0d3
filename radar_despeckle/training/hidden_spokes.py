"""Examples from real scans alone: spokes are hidden, and the network has to predict them.

The receiver's noise is independent between spokes, so the best prediction is the clean scan.
"""

from collections.abc import Sequence

import numpy as np

from radar_despeckle.training.examples import Example, random_window

HIDDEN_EVERY = 5


class HiddenSpokes:
    def __init__(self, scans: Sequence[np.ndarray]) -> None:
        self._scans = scans

    def example(self, size: int, rng: np.random.Generator) -> Example:
        scan = self._scans[int(rng.integers(len(self._scans)))]
        scan = np.roll(scan[:, :: rng.choice((-1, 1))], rng.integers(scan.shape[1]), 1)
        measured = scan[random_window(scan.shape, size, rng)] / np.float32(255)
        hidden = np.arange(1 + rng.integers(HIDDEN_EVERY), measured.shape[1] - 1, HIDDEN_EVERY)
        shown, counted = measured.copy(), np.zeros_like(measured)
        # A neighbour stands in, so that the input still looks like a scan.
        shown[:, hidden] = measured[:, hidden + rng.choice((-1, 1), len(hidden))]
        counted[:, hidden] = 1
        return Example(shown, measured, counted)
