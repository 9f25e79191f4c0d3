"""Numbered random scenes, in a set for training and one for testing."""

from itertools import islice

import numpy as np

from radar_despeckle.navtech.simulator.clean_scan import clean_scan
from radar_despeckle.navtech.simulator.random_scenes import (
    random_echoes,
    random_receiver,
    resembling,
)
from radar_despeckle.navtech.simulator.receiver import Receiver

TRAINING, TEST = 0, 2  # sets of scenes that never overlap


def simulate(purpose: int, index: int, turns: int, like: Receiver | None = None) -> np.ndarray:
    """The counts of `turns` scans of a random scene by a random receiver, then the clean scan.

    The receiver has about the noise of `like`, if that is given.
    """
    rng = np.random.default_rng([purpose, index])
    receiver, echoes = random_receiver(rng), random_echoes(rng)
    receiver = resembling(like, receiver, rng) if like else receiver
    noisy = np.rint(list(islice(receiver.turns(echoes, rng), turns)))
    return np.array([*noisy, clean_scan(receiver, echoes, rng)], np.float32)
