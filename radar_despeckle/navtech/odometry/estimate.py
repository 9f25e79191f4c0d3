"""What odometry says about one scan."""

import cmath
from typing import NamedTuple

import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.settings import MountSettings

# Standard deviations forward, left and in yaw. The radar may face any way on its vehicle.
UNKNOWN_TWIST = np.array([15.0, 15.0, 0.5])
_UNKNOWN_POSE = np.array([100.0, 100.0, np.pi])


class Pose(NamedTuple):
    """The radar in the odometry frame: metres, and radians to the left that never wrap."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @classmethod
    def of_mount(cls, mount: MountSettings) -> "Pose":
        return cls(mount.mount_x, mount.mount_y, mount.mount_yaw)

    def moved(self, twist: Twist, seconds: float) -> "Pose":
        """The pose after driving at `twist`; before it, if `seconds` is negative."""
        return self.then(Pose(*map(float, twist.pose_after(np.array(seconds)))))

    def then(self, step: "Pose") -> "Pose":
        """The pose of something that lies at `step` in this one's frame."""
        place = complex(self.x, self.y) + complex(step.x, step.y) * cmath.exp(1j * self.yaw)
        return Pose(place.real, place.imag, self.yaw + step.yaw)

    def inverse(self) -> "Pose":
        place = -complex(self.x, self.y) * cmath.exp(-1j * self.yaw)
        return Pose(place.real, place.imag, -self.yaw)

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

    @classmethod
    def lost(cls, pose: Pose, problem: str) -> "Estimate":
        return cls(
            pose, Twist(), np.diag(_UNKNOWN_POSE**2), np.diag(UNKNOWN_TWIST**2), False, problem
        )

    @classmethod
    def given(cls, pose: Pose, twist: Twist) -> "Estimate":
        """From another source, whose covariance nothing here uses."""
        return cls(pose, twist, np.zeros((3, 3)), np.zeros((3, 3)), True, "")

    def of_vehicle(self, mount: Pose) -> "Estimate":
        """The same for the vehicle on which the radar lies at `mount`."""
        back = mount.inverse()
        pose = self.pose.then(back)
        by_pose = np.eye(3)
        by_pose[:2, 2] = self.pose.y - pose.y, pose.x - self.pose.x
        by_twist = np.array([Twist(*unit).at_mount(*back) for unit in np.eye(3)]).T
        return self._replace(
            pose=pose,
            twist=self.twist.at_mount(*back),
            pose_covariance=by_pose @ self.pose_covariance @ by_pose.T,
            twist_covariance=by_twist @ self.twist_covariance @ by_twist.T,
        )
