"""How the radar moves during a turn, and where that puts what it sees.

Points are in ROS axes, x forward and y left, in the radar's frame at the scan's stamp.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.scan import Scan

MAX_SPEED, MAX_YAW_RATE = 150.0, 4.0
_STRAIGHT = 1e-12  # rad/s below which an arc is as long as its chord


class Twist(NamedTuple):
    """A planar velocity in the mover's own frame: m/s forward and left, rad/s to the left."""

    forward: float = 0.0
    left: float = 0.0
    yaw_rate: float = 0.0

    def checked(self) -> "Twist":
        speed = math.hypot(self.forward, self.left)
        if not (speed <= MAX_SPEED and abs(self.yaw_rate) <= MAX_YAW_RATE):
            raise RadarError(
                f"a velocity of {speed:.4g} m/s and {self.yaw_rate:.4g} rad/s is not within "
                f"{MAX_SPEED:g} m/s and {MAX_YAW_RATE:g} rad/s"
            )
        return Twist(*map(float, self))

    def at_mount(self, x: float, y: float, yaw: float) -> "Twist":
        """The twist of a sensor fixed at (x, y, yaw) on the mover."""
        forward, left = self.forward - self.yaw_rate * y, self.left + self.yaw_rate * x
        cos, sin = math.cos(yaw), math.sin(yaw)
        return Twist(cos * forward + sin * left, cos * left - sin * forward, self.yaw_rate)

    def pose_after(self, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, y and yaw along the arc that this twist drives."""
        yaw = self.yaw_rate * seconds
        cos, sin = np.cos(yaw / 2), np.sin(yaw / 2)
        chord = sin * (2 / self.yaw_rate) if abs(self.yaw_rate) > _STRAIGHT else seconds
        cos, sin = chord * cos, chord * sin
        return self.forward * cos - self.left * sin, self.forward * sin + self.left * cos, yaw


def radians_per_turn(scan: Scan) -> float:
    return -2 * math.pi if scan.clockwise else 2 * math.pi


def locate(
    scan: Scan, ranges: np.ndarray, bearings: np.ndarray, twist: Twist
) -> tuple[np.ndarray, np.ndarray]:
    """x and y of the echoes measured at these ranges and bearings."""
    x, y, yaw = twist.pose_after(scan.time_at(bearings))
    angle = yaw + bearings * radians_per_turn(scan)
    return x + ranges * np.cos(angle), y + ranges * np.sin(angle)


class Crossing(NamedTuple):
    """Where the beam meets some points."""

    ranges: np.ndarray
    bearings: np.ndarray  # in turns
    unsettled: np.ndarray  # the turns by which the last round still moved each bearing


def beam_crossing(
    seen_at: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    time_at: Callable[[np.ndarray], np.ndarray],
    times: np.ndarray,
    rounds: int,
) -> Crossing:
    """A point's bearing depends on when the beam passes it, and that time on its bearing.

    `seen_at` gives the points' ranges and bearings at some times. `times` is a first guess.
    """
    ranges, bearings = seen_at(times)
    for _ in range(rounds - 1):
        previous = bearings
        ranges, bearings = seen_at(time_at(bearings))
    change = bearings - previous
    return Crossing(ranges, bearings, abs(change - np.rint(change)))


def measured_at(scan: Scan, x: np.ndarray, y: np.ndarray, twist: Twist) -> Crossing:
    """The range and bearing at which the scan measured each point: the inverse of `locate`.

    A radar that yaws against its own rotation leaves a wedge unswept. There the bearing flips
    between the turn's two ends, and `unsettled` is the wedge's width.
    """

    def seen_at(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        radar_x, radar_y, yaw = twist.pose_after(times)
        ahead, left = (np.asarray(side, np.float32) for side in (x - radar_x, y - radar_y))
        ranges, angle = cv2.cartToPolar(ahead, left)
        return ranges.reshape(x.shape), (angle.reshape(x.shape) - yaw) / radians_per_turn(scan)

    middle = np.full(1, scan.start + scan.period / 2, np.float32)
    return beam_crossing(seen_at, scan.time_at, middle, rounds=4)
