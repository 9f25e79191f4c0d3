"""Where a scan may lie on the local map, by trying every pose on a grid."""

from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.odometry.local_map import CELL, LocalMap
from radar_despeckle.navtech.odometry.peaks import Peaks
from radar_despeckle.navtech.odometry.state import State

_YAW_STEP = np.radians(0.7)
_SIGMAS = 4  # how far from the prediction it is worth looking
_SURPRISE_COST = 0.01  # the share of its score that a pose loses for each sigma squared
_PROMISING = 0.7  # of the best score


class Window(NamedTuple):
    """The most that a search tries."""

    metres: float
    radians: float
    peaks: int
    guesses: int


NEAR = Window(3.0, np.radians(8), peaks=150, guesses=1)
WIDE = Window(12.0, np.radians(25), peaks=400, guesses=6)


class Guess(NamedTuple):
    score: float
    prior: State
    pose: Pose


def search(peaks: Peaks, local_map: LocalMap, priors: list[State], window: Window) -> list[Guess]:
    """The most promising poses round any of the predictions, best first."""
    guesses = [guess for prior in priors for guess in _maxima(peaks, local_map, prior, window)]
    guesses = sorted(guesses, key=lambda guess: -guess.score)[: window.guesses]
    return [guess for guess in guesses if guess.score >= _PROMISING * guesses[0].score]


def _maxima(peaks: Peaks, local_map: LocalMap, prior: State, window: Window) -> list[Guess]:
    sigmas = np.sqrt(prior.covariance.diagonal())
    sigma, yaw_sigma = sigmas[:2].max() + CELL / 4, sigmas[2]
    shifts = _steps(min(window.metres, _SIGMAS * sigma), CELL)
    yaws = _steps(min(window.radians, _SIGMAS * yaw_sigma), _YAW_STEP)
    centre = complex(*prior.mean[:2])
    points = prior.place(peaks)[: window.peaks] - centre
    fits = local_map.fits(centre + np.outer(np.exp(1j * yaws), points), len(shifts) // 2)

    far = (shifts / (sigma + CELL)) ** 2
    surprise = np.add.outer((yaws / (yaw_sigma + _YAW_STEP)) ** 2, np.add.outer(far, far))
    scores = fits * (1 - _SURPRISE_COST * surprise)
    best, turns = scores.max(0), yaws[scores.argmax(0)]
    xs, ys = np.nonzero(best >= cv2.dilate(best, np.ones((3, 3))))
    order = np.argsort(-best[xs, ys], kind="stable")[: window.guesses]
    xs, ys = xs[order], ys[order]
    poses = prior.mean[:3] + np.column_stack([shifts[xs], shifts[ys], turns[xs, ys]])
    return [Guess(s, prior, Pose(*pose)) for s, pose in zip(best[xs, ys], poses, strict=True)]


def _steps(reach: float, step: float) -> np.ndarray:
    count = np.ceil(reach / step)
    return np.arange(-count, count + 1) * step
