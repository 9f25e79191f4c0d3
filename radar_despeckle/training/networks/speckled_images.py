"""Examples made by putting speckle on clean images."""

from collections.abc import Sequence

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.simulator.speckle import in_eight_bits, speckle
from radar_despeckle.training.networks.examples import Example, random_window, supervised
from radar_despeckle.training.networks.recipe import DataSettings

SPREADS = (0.4, 1.4)  # the range of point-spread sigmas, in pixels


class SpeckledImages:
    def __init__(self, images: Sequence[np.ndarray], settings: DataSettings) -> None:
        if settings.fewest_looks > settings.most_looks:
            raise RadarError("fewest_looks must not be more than most_looks")
        self._images, self._settings = images, settings

    def example(self, size: int, rng: np.random.Generator) -> Example:
        settings = self._settings
        clean = self._patch(size, rng.random() < settings.varied, rng)
        # Drawn from a little below the range, so that its hardest end is met exactly and often.
        looks = np.exp(
            rng.uniform(np.log(settings.fewest_looks * 0.7), np.log(settings.most_looks))
        )
        spread = None
        if rng.random() < settings.correlated:
            down = rng.uniform(*SPREADS)
            spread = down, down if rng.random() < 0.5 else rng.uniform(*SPREADS)
        noisy = clean * speckle(clean.shape, max(looks, settings.fewest_looks), rng, spread)
        return supervised(
            in_eight_bits(noisy) if rng.random() < settings.eight_bit else noisy, clean
        )

    def _patch(self, size: int, varied: bool, rng: np.random.Generator) -> np.ndarray:
        image = self._images[int(rng.integers(len(self._images)))]
        side = min(round(size * rng.uniform(1, 2)), max(size, min(image.shape))) if varied else size
        patch = image[random_window(image.shape, side, rng)]
        patch = np.pad(patch, [(0, side - length) for length in patch.shape], "symmetric")
        if varied:
            patch = cv2.resize(patch, (size, size), interpolation=cv2.INTER_AREA).clip(0)
            patch = patch ** float(np.exp(rng.uniform(-0.4, 0.8))) * rng.uniform(0.6, 1.3)
            patch = np.minimum(patch, 1)
        patch = np.rot90(patch, int(rng.integers(4)))
        return np.ascontiguousarray(patch.T if rng.random() < 0.5 else patch)
