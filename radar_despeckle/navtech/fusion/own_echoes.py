"""The echoes of the vehicle that carries the radar."""

import math
from dataclasses import replace

import cv2
import numpy as np

from radar_despeckle.navtech.fusion.levels import ramp
from radar_despeckle.navtech.geometry.motion import Twist, radians_per_turn
from radar_despeckle.navtech.measures import COUNT, floor_of, ranges_of
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.layouts import NOMINAL_AZIMUTHS

_AHEAD, _BEHIND, _ASIDE = 3.0, 3.6, 1.6  # metres from the radar within which the body echoes
_TAIL = 10.0  # metres within which those echoes have died away
_SPACING = 0.5  # metres between the scans that are learned from
_LEAST_SAMPLES, _LEAST_DISTANCE = 4, 8.0  # further than a parked car is long
_RISE, _FALL = 8 * COUNT, 30 * COUNT
_LIT = 15 * COUNT  # above the floor
_RIPPLE = 20 * COUNT  # by which a bright tail may rise again
_JITTER = 4  # spokes by which an echo's flank moves from turn to turn
_BEARINGS = (np.arange(NOMINAL_AZIMUTHS) + 0.5) / NOMINAL_AZIMUTHS


class OwnEchoes:
    """Learns the level that each cell near the radar keeps while the world goes by.

    A barrier, or a car that keeps pace, keeps its cells too. So only what lies on the body counts,
    and beyond the body only what dies away along its spoke: a new rise is something else's echo.

    Scans are despeckled and on the working grid: `scan.filled().coarsened(scan.oversampling)`.
    """

    def __init__(self, mount_yaw: float = 0.0) -> None:
        self._mount_yaw = mount_yaw
        self._steady = np.zeros((0, NOMINAL_AZIMUTHS), np.float32)
        self._samples, self._driven, self._sampled_at = 0, 0.0, 0.0

    @property
    def learned(self) -> bool:
        return self._samples >= _LEAST_SAMPLES and self._driven >= _LEAST_DISTANCE

    def update(self, scan: Scan, twist: Twist) -> None:
        """Standing teaches nothing: a bollard by the bumper is then as steady as the bumper."""
        self._driven += math.hypot(twist.forward, twist.left) * scan.period
        if self._driven < self._sampled_at + _SPACING or not scan.valid.any():
            return
        near = _near(_facing_forward(scan, self._mount_yaw))
        if near.shape != self._steady.shape:
            self._steady, self._samples, self._driven = near, 0, 0.0
        self._samples, self._sampled_at = self._samples + 1, self._driven
        # It rises slowly and falls at once, so that what passes by is not learned.
        step = np.minimum(near - self._steady, _RISE) / min(self._samples, 32)
        self._steady = np.minimum(self._steady + step, near + _FALL)

    def share(self, scan: Scan) -> np.ndarray:
        """From 0 to 1, how surely each cell holds only the vehicle's echo. 0 until `learned`.

        The rows are the scan's first bins, as far as such echoes reach.
        """
        if not self.learned or len(self._steady) != _near_bins(scan):
            return np.zeros_like(scan.counts[: _near_bins(scan)])
        return _share(_facing_forward(scan, self._mount_yaw), self._steady)


def suspected_share(scan: Scan, mount_yaw: float = 0.0) -> np.ndarray:
    """`OwnEchoes.share` from one scan. It includes whatever stands within the body's bounds."""
    scan = _facing_forward(scan, mount_yaw)
    return _share(scan, _near(scan))


def _facing_forward(scan: Scan, mount_yaw: float) -> Scan:
    """With its bearings counted from the vehicle's front."""
    return replace(scan, bearings=scan.bearings + mount_yaw / radians_per_turn(scan) % 1)


def _share(scan: Scan, steady: np.ndarray) -> np.ndarray:
    floor = floor_of(scan)
    level = _own_level(steady - floor, ranges_of(scan)[: len(steady), None])
    level = level[:, (scan.bearings * NOMINAL_AZIMUTHS).astype(int) % NOMINAL_AZIMUTHS]
    ratio = (scan.counts[: len(level)] - floor) / np.maximum(level, COUNT)
    return ramp(ratio, 1.8, 1.5) * ramp(level, _LIT / 3, _LIT / 1.5)


def _own_level(steady: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """`steady`, which is a level above the floor, or 0 where it may be something else's."""
    x, y = ranges * np.cos(2 * np.pi * _BEARINGS), ranges * np.sin(2 * np.pi * _BEARINGS)
    alongside = (x > -_BEHIND) & (x < _AHEAD)
    left, right = (_clearance(steady[~alongside], x[~alongside], s[~alongside]) for s in (-y, y))
    between_walls = (y > -left) & (y < right)
    body = alongside & between_walls & (abs(y) < _ASIDE)
    wrapped = cv2.copyMakeBorder(steady, 0, 0, _JITTER, _JITTER, cv2.BORDER_WRAP)
    level = cv2.dilate(wrapped, np.ones((1, 2 * _JITTER + 1), np.uint8))[:, _JITTER:-_JITTER]
    inside = np.append(body[1:], np.zeros_like(body[:1]), 0)  # the body, but for its last bin
    dying = np.minimum.accumulate(np.where(inside, np.float32(np.inf), level))
    return level * (between_walls & (level <= dying + (dying - _LIT).clip(_LIT / 3, _RIPPLE)))


def _clearance(level: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    """The room towards +y before a wall, which shows both ahead of the body and behind it."""
    width, strips = 0.25, 9
    near = (y > 2 * width) & (y < strips * width)
    strip = (y[near] / width).astype(int) + strips * (x[near] > 0)
    lit, cells = (np.bincount(strip, w, 2 * strips) for w in (level[near] > 1.5 * _LIT, None))
    walls = np.flatnonzero((lit > cells / 2).reshape(2, strips).all(0))
    return float(walls[0] - 1) * width if walls.size else math.inf


def _near_bins(scan: Scan) -> int:
    return min(max(round((_TAIL - scan.first_range) / scan.bin_size), 1), len(scan.counts))


def _near(scan: Scan) -> np.ndarray:
    """The first bins, on the same even bearings whatever the encoder gave."""
    turned = (_BEARINGS - scan.bearings[0]) % 1 + scan.bearings[0]
    spokes = np.interp(turned, scan.bearings, np.arange(len(scan.bearings))).round().astype(int)
    return scan.counts[: _near_bins(scan), spokes]
