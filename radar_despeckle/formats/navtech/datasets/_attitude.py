"""Attitude as ROS has it: yaw about z, then pitch about y, then roll about x."""

import math
from collections.abc import Sequence

from radar_despeckle.formats.navigation import GRAVITY


def quaternion(roll: float, pitch: float, yaw: float) -> tuple[float, float, float, float]:
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(a / 2), math.sin(a / 2)) for a in (roll, pitch, yaw))
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def euler_angles(orientation: Sequence[float]) -> tuple[float, float, float]:
    """Roll, pitch and yaw of a quaternion, which need not have unit length."""
    x, y, z, w = orientation
    left, up = 2 * (w * x + y * z), w * w - x * x - y * y + z * z
    pitch = math.atan2(2 * (w * y - x * z), math.hypot(left, up))
    return (
        math.atan2(left, up),
        pitch,
        math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z),
    )


def with_gravity(acceleration: Sequence[float], roll: float, pitch: float) -> list[float]:
    """What an accelerometer at this attitude reads, given the vehicle's own acceleration."""
    up = -math.sin(pitch), math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch)
    return [own + GRAVITY * share for own, share in zip(acceleration, up, strict=True)]
