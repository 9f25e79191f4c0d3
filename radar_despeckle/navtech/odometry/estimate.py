"""What odometry says about one scan."""

from typing import NamedTuple

import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist


class Pose(NamedTuple):
    """The radar in the odometry frame: metres, and radians to the left that never wrap."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def moved(self, twist: Twist, seconds: float) -> "Pose":
        """The pose after driving at `twist`; before it, if `seconds` is negative."""
        forward, left, turned = twist.pose_after(np.array(seconds))
        step = complex(forward, left) * np.exp(1j * self.yaw)
        return Pose(self.x + float(step.real), self.y + float(step.imag), self.yaw + float(turned))

    def twist_to(self, later: "Pose", seconds: float) -> Twist:
        """The twist that drives from here to `later`."""
        turned = later.yaw - self.yaw
        chord = complex(later.x - self.x, later.y - self.y) * np.exp(-1j * (self.yaw + turned / 2))
        velocity = chord / (seconds * np.sinc(turned / (2 * np.pi)))
        return Twist(float(velocity.real), float(velocity.imag), turned / seconds)


class Estimate(NamedTuple):
    """While not `tracking`, the pose is the last one known and the twist is zero."""

    pose: Pose  # at the scan's stamp
    twist: Twist  # during this turn
    pose_covariance: np.ndarray  # 3 x 3 in the odometry frame's axes, relative to recent scans
    twist_covariance: np.ndarray  # 3 x 3 in the radar's axes
    tracking: bool
    problem: str  # why it is not tracking, in words for a diagnostic
