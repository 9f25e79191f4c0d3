"""The antenna height and the permittivity that explain a set of hyperbolas, and how surely.

Air flattens a hyperbola as a low permittivity does, but shallow ones more than deep ones. So every
pair of the two is weighed by how well it predicts each moveout.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from radar_despeckle.gpr.imaging.hyperbolas import Hyperbola
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED, air_gap, least_time

PERMITTIVITIES = np.geomspace(1.5, 60, 186)
_SCATTERS = np.array([0.02, 0.05, 0.1, 0.2])  # how far moveouts may stray, as fractions
_SCATTER_ODDS = np.array([0.6, 0.3, 0.08, 0.02])
_OBLIQUE, _FLATTER = 0.2, 0.4  # the share that is crossed at an angle, and how much that flattens
_STRAY = 0.03  # the likelihood of what is no target at all
_RIVAL = 0.3  # how likely another permittivity must be, against the best, to count
_INDEPENDENT = 16  # more hyperbolas than this repeat the same targets and the same errors


class Fit(NamedTuple):
    height: float
    permittivity: float
    spread: float
    """The standard error, as a fraction, that its farthest rival implies."""
    agreeing: list[Hyperbola]


def fit_hyperbolas(
    hyperbolas: Sequence[Hyperbola],
    heights: np.ndarray,
    odds: np.ndarray,
    frequency: float,
    separation: float,
) -> Fit:
    """`odds` are those of each height x permittivity before the hyperbolas are seen."""
    misfit = _misfit(hyperbolas, heights, frequency, separation)
    scaled = misfit / _SCATTERS[:, None, None, None]
    square = np.exp(-(scaled**2) / 2) / (_SCATTERS[:, None, None, None] * np.sqrt(2 * np.pi))
    oblique = expit(2 * scaled) * np.exp(-np.abs(misfit) / _FLATTER) / _FLATTER
    each = np.log((1 - _OBLIQUE) * square + _OBLIQUE * oblique + _STRAY)
    together = each.sum(axis=-1) * min(_INDEPENDENT / len(hyperbolas), 1)
    belief = np.tensordot(_SCATTER_ODDS, np.exp(together - together.max()), 1) * odds

    row = int(belief.sum(axis=1).argmax())
    column = int(belief[row].argmax())
    near = slice(max(column - 3, 0), column + 4)
    best = np.average(np.log(PERMITTIVITIES[near]), weights=belief[row, near])
    at_any_height = belief.sum(axis=0)
    rivals = PERMITTIVITIES[at_any_height >= _RIVAL * at_any_height.max()]
    spread = np.abs(np.log(rivals) - best).max() / np.sqrt(-2 * np.log(_RIVAL))
    agreeing = [h for h, m in zip(hyperbolas, misfit[row, column], strict=True) if abs(m) < 0.2]
    return Fit(float(heights[row]), float(np.exp(best)), float(spread), agreeing)


def _misfit(
    hyperbolas: Sequence[Hyperbola], heights: np.ndarray, frequency: float, separation: float
) -> np.ndarray:
    """The log of predicted over measured moveout: height x permittivity x hyperbola."""
    delay, reach, moveout, *_ = np.array(hyperbolas).T
    air = np.array([air_gap(height, frequency) for height in heights])[:, None, None]
    one_way = delay / 2 - (heights[:, None, None] - air) / LIGHT_SPEED
    index, half = np.sqrt(PERMITTIVITIES)[:, None], separation / 2
    depth = np.maximum(one_way * LIGHT_SPEED - air, 0) / index
    for _ in range(4):  # the slant between the antennas leaves less of the delay for depth
        late = least_time(half, depth, air, index) - one_way
        slope = np.hypot(depth, half * (air == 0) + 1e-9) / np.maximum(depth, 1e-3)
        depth = np.maximum(depth - late * LIGHT_SPEED / index * slope, 0)
    legs = sum(least_time(np.abs(reach + side), depth, air, index) for side in (-half, half))
    predicted = np.maximum(legs - 2 * one_way, 1e-9)
    return np.where(depth > 0, np.log(predicted / moveout), -10)
