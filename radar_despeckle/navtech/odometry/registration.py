"""Lays a scan's peaks exactly on the local map, by an iterated Kalman update."""

from typing import NamedTuple

import numpy as np

from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.odometry.local_map import LocalMap
from radar_despeckle.navtech.odometry.peaks import Peaks
from radar_despeckle.navtech.odometry.state import State

# For each iteration, the sigmas beyond which a match weighs less.
_KERNELS = (5.0, 3.0, 3.0, 3.0, 3.0)
_MAP_ERROR = np.array([0.015, 0.015, 0.0003, 2.0, 2.0, 0.04])  # which more peaks do not lessen
_DECOYS = np.array([-3.0, -1.5, 1.5, 3.0])  # metres
_DIRECTIONS = np.exp(1j * np.radians([90, -8, -4, 0, 4, 8]))  # from the least certain one
_SIGNIFICANT = 3.5  # standard errors


class Match(NamedTuple):
    state: State
    share: float  # of the peaks, that lie on the map
    spread: float  # metres from the middle of those peaks, within which 90% of them lie
    evidence: float  # standard errors by which the fit beats chance
    blind: complex  # the unit vector along which it fits anywhere, as in a corridor; else 0


def register(peaks: Peaks, local_map: LocalMap, prior: State, start: Pose) -> Match:
    """Pose and twist together, by Gauss-Newton on robust distances to every keyframe."""
    state, heading = prior.given(start), np.exp(1j * start.yaw)
    whiten = (peaks.axes * heading).conj()
    one, swing, times = np.ones_like(peaks.points), 1j * heading * peaks.points, peaks.times
    moves = np.array([one, 1j * one, swing, heading * times, 1j * heading * times, swing * times])
    jacobian = (moves[:, None] * whiten).real.copy()  # state x axes x peaks
    flat = jacobian.reshape(6, -1)
    for kernel in _KERNELS:
        points = state.place(peaks)
        errors = ((local_map.neighbours(points) - points) * whiten[:, None]).real
        matched = 1 / (1 + (errors[0] ** 2 + errors[1] ** 2) / kernel**2) ** 2  # Geman-McClure
        # Both ends of a match scatter, and all keyframes are matched to the same peak.
        weights = matched / (2 * len(matched))
        information = (jacobian * weights.sum(0)).reshape(6, -1) @ flat.T
        pull = flat @ (errors * weights).sum(1).ravel() + information @ (state.mean - prior.mean)
        state = prior.updated(information, pull, _MAP_ERROR)

    # Speckle on a wall matches wherever it is slid to, so test the fit against chance.
    directions = complex(*np.linalg.eigh(information[:2, :2])[1][:, 0]) * _DIRECTIONS
    evidence = _evidence(points, local_map, directions)
    weakest = 1 + evidence[1:].argmin()
    blind = complex(directions[weakest]) if evidence[weakest] < _SIGNIFICANT else 0j
    if blind:
        state = prior.updated(information, pull, _MAP_ERROR, blind)
    best = matched.max(0)
    return Match(state, best.mean(), _spread(points[best > 0.5]), evidence[0], blind)


def _evidence(points: np.ndarray, local_map: LocalMap, directions: np.ndarray) -> np.ndarray:
    """Standard errors by which the points fit better than when slid in each direction."""
    slid = local_map.nearness(np.add.outer(np.outer(_DECOYS, directions), points))
    lead = local_map.nearness(points) - slid.mean(0)
    return lead.sum(1) / np.sqrt((lead**2).sum(1) + 1)


def _spread(points: np.ndarray) -> float:
    if not len(points):
        return 0.0
    ends = [len(points) // 10, len(points) * 9 // 10]
    middle = complex(np.sort(points.real)[ends].mean(), np.sort(points.imag)[ends].mean())
    return float(np.sort(abs(points - middle))[ends[1]])
