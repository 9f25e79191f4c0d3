"""Lays a scan's peaks on the local map: a search on the grid, then an iterated Kalman update."""

from typing import NamedTuple

import numpy as np

from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.odometry.local_map import CELL, LocalMap
from radar_despeckle.navtech.odometry.peaks import Peaks
from radar_despeckle.navtech.odometry.state import State

_SEARCH_PEAKS = 200
_YAW_STEP = np.radians(0.6)
_KERNELS = (5.0, 3.0, 2.0, 2.0, 2.0)  # for each iteration, the sigmas at which a match is doubted
_MAP_ERROR = np.array([0.015, 0.015, 0.0003, 0.3, 0.3, 0.01])  # which no number of peaks lessens
_DECOYS = np.array([-3.5, -2.5, -1.5, 1.5, 2.5, 3.5])  # metres
_SIGNIFICANT = 4.0  # standard errors
GAIN = 0.5


class Window(NamedTuple):
    """The furthest that a search goes from the prediction."""

    metres: float
    radians: float


class Guess(NamedTuple):
    score: float
    prior: State
    mean: np.ndarray


class Match(NamedTuple):
    state: State
    share: float  # of the peaks, that lie on the map
    evidence: float  # standard errors by which that beats chance
    spread: float  # metres from the middle of those peaks, within which half of them lie
    weak: float


def search(peaks: Peaks, local_map: LocalMap, prior: State, window: Window) -> Guess:
    """The best pose on a grid round the prediction. Of equally good ones, the likeliest."""
    sigmas = np.sqrt(prior.covariance.diagonal())
    steps = _steps(min(window.metres, 4 * sigmas[:2].max() + CELL), CELL)
    shifts = np.add.outer(steps, 1j * steps).ravel()
    yaws = _steps(min(window.radians, 4 * sigmas[2]), _YAW_STEP)
    centre = complex(*prior.mean[:2])
    points = prior.place(peaks)[:_SEARCH_PEAKS] - centre
    turned = centre + np.outer(np.exp(1j * yaws), points)
    batches = np.array_split(turned, min(len(yaws), 1 + turned.size * len(shifts) // 300_000))
    scores = np.hstack([local_map.nearness(b, shifts).sum(2, np.uint16) for b in batches])
    surprise = np.add.outer(
        abs(shifts) ** 2 / (sigmas[:2].max() + CELL) ** 2, (yaws / sigmas[2]) ** 2
    )
    scores = scores * (1 - 0.01 * surprise)
    shift, yaw = np.unravel_index(scores.argmax(), scores.shape)
    offset = np.array([shifts[shift].real, shifts[shift].imag, yaws[yaw]])
    return Guess(float(scores[shift, yaw]), prior, prior.given(Pose(*prior.mean[:3] + offset)))


def refine(peaks: Peaks, local_map: LocalMap, prior: State, start: np.ndarray) -> Match:
    """Pose and twist together, by Gauss-Newton on robust distances to every keyframe."""
    state = State(start, prior.covariance)
    heading = np.exp(1j * state.mean[2])
    whiten = (peaks.axes * heading).conj()
    swing, times = 1j * heading * peaks.points, peaks.times
    one = np.ones_like(swing)
    moves = np.array([one, 1j * one, swing, heading * times, 1j * heading * times, swing * times])
    jacobian = (moves[:, None] * whiten).real.copy()  # state x axes x peaks
    flat = jacobian.reshape(6, -1)
    map_error = np.diag(_MAP_ERROR**2)
    for kernel in _KERNELS:
        points, linearised = state.place(peaks), state.mean
        errors = ((local_map.neighbours(points) - points) * whiten[:, None]).real
        weights = 1 / (1 + (errors[0] ** 2 + errors[1] ** 2) / kernel**2) ** 2
        scale = GAIN / len(weights)
        information = (jacobian * (scale * weights.sum(0))).reshape(6, -1) @ flat.T
        gradient = flat @ (scale * (errors * weights).sum(1)).ravel()
        state = _updated(prior, linearised, information, gradient, map_error)

    # Speckle on a wall matches wherever it is slid to, so test each direction against chance.
    directions = np.linalg.eigh(information[:2, :2])[1].T
    evidence = [_evidence(state.place(peaks), local_map, complex(*way)) for way in directions]
    for way, strength in zip(directions, evidence, strict=True):
        if strength < _SIGNIFICANT:
            own = complex(*way) / heading
            for free in ([*way, 0, 0, 0, 0], [0, 0, 0, own.real, own.imag, 0]):
                map_error += 1e4 * np.outer(free, free)
    state = _updated(prior, linearised, information, gradient, map_error)
    matched = weights.max(0)
    return Match(
        state, float(matched.mean()), max(evidence), _spread(points[matched > 0.4]), min(evidence)
    )


def _updated(
    prior: State, mean: np.ndarray, information: np.ndarray, gradient: np.ndarray, error: np.ndarray
) -> State:
    """The Kalman update by a measurement that was linearised at `mean`, and is off by `error`."""
    spread = np.eye(6) + information @ (prior.covariance + error)
    gain = prior.covariance @ np.linalg.inv(spread)
    covariance = prior.covariance - gain @ information @ prior.covariance
    step = gain @ (gradient + information @ (mean - prior.mean))
    return State(prior.mean + step, (covariance + covariance.T) / 2)


def _evidence(points: np.ndarray, local_map: LocalMap, direction: complex) -> float:
    """Standard errors by which the points fit better than when slid along `direction`."""
    nearness = local_map.nearness(points, np.append(0, direction * _DECOYS))
    lead = nearness[0] - nearness[1:].mean(0)
    return float(lead.sum() / np.sqrt(lead @ lead + 1))


def _spread(points: np.ndarray) -> float:
    if not len(points):
        return 0.0
    middle = complex(np.sort(points.real)[len(points) // 2], np.sort(points.imag)[len(points) // 2])
    return float(np.sort(abs(points - middle))[len(points) // 2])


def _steps(reach: float, step: float) -> np.ndarray:
    count = np.ceil(reach / step)
    return np.arange(-count, count + 1) * step
