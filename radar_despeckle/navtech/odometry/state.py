"""The Kalman filter's state: the radar's pose and twist at the middle of a turn."""

from typing import NamedTuple

import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import UNKNOWN_TWIST, Pose
from radar_despeckle.navtech.odometry.peaks import Peaks

# Standard deviations forward, left and in yaw.
_TWIST_CHANGE = np.array([0.6, 0.6, 0.2])  # in one second


class State(NamedTuple):
    mean: np.ndarray  # x, y, yaw, forward, left, yaw rate
    covariance: np.ndarray  # relative to the local map
    time: float = 0.0  # seconds along the track

    @classmethod
    def at(cls, pose: Pose) -> "State":
        """A known place, and unknown motion."""
        return cls(np.array([*pose, 0.0, 0.0, 0.0]), np.diag([0, 0, 0, *UNKNOWN_TWIST**2]))

    @property
    def pose(self) -> Pose:
        return Pose(*self.mean[:3].tolist())

    @property
    def twist(self) -> Twist:
        return Twist(*self.mean[3:].tolist())

    @property
    def knows_twist(self) -> bool:
        return bool(self.covariance[5, 5] < UNKNOWN_TWIST[2] ** 2)

    def anchored(self) -> "State":
        """The state relative to a map that starts here."""
        covariance = np.zeros((6, 6))
        covariance[3:, 3:] = self.covariance[3:, 3:]
        return self._replace(covariance=covariance)

    def with_twist(self, twist: Twist) -> "State":
        return self._replace(mean=np.array([*self.pose, *twist]))

    def with_unknown_twist(self) -> "State":
        return self._replace(covariance=self.covariance + State.at(self.pose).covariance)

    def predicted(self, seconds: float, yaw_jitter: float = 0.0) -> "State":
        """At a constant twist, with white noise for acceleration. `seconds` may be negative."""
        pose = self.pose.moved(self.twist, seconds)
        heading = (pose.yaw + self.mean[2]) / 2
        cos, sin = np.cos(heading), np.sin(heading)
        swing = np.array([self.mean[1] - pose.y, pose.x - self.mean[0]])
        to_map = np.array([[cos, -sin, swing[0] / 2], [sin, cos, swing[1] / 2], [0, 0, 1]])
        transition = np.eye(6)
        transition[:2, 2], transition[:3, 3:] = swing, to_map * seconds
        # The first three columns change the twist; the others move the pose and leave the twist.
        noise = np.zeros((6, 6))
        noise[:3, :3], noise[3:, :3] = to_map * seconds / 2, np.eye(3)
        noise[:3, 3:] = to_map * seconds / np.sqrt(12)
        noise *= np.tile(_TWIST_CHANGE, 2) * np.sqrt(abs(seconds))
        covariance = transition @ self.covariance @ transition.T + noise @ noise.T
        covariance[2, 2] += yaw_jitter**2
        return State(np.array([*pose, *self.mean[3:]]), covariance, self.time + seconds)

    def surprise(self, pose: Pose) -> float:
        """How far `pose` is from this one, in sigmas squared."""
        offset = pose - self.mean[:3]
        return float(offset @ np.linalg.solve(self.covariance[:3, :3], offset))

    def given(self, pose: Pose) -> "State":
        """With the radar at `pose`, and the twist that it takes to get there."""
        offset = np.linalg.solve(self.covariance[:3, :3], pose - self.mean[:3])
        return self._replace(mean=self.mean + self.covariance[:, :3] @ offset)

    def updated(
        self, information: np.ndarray, pull: np.ndarray, floor: np.ndarray, blind: complex = 0
    ) -> "State":
        """The Kalman update by a measurement whose offset from the mean solves `information @
        offset = pull`, and is wrong by `floor` besides.

        Along the unit vector `blind`, place and speed learn nothing: a Schmidt update.
        """
        own = blind * np.exp(-1j * self.mean[2])
        ways = np.array([[blind.real, blind.imag, 0, 0, 0, 0], [0, 0, 0, own.real, own.imag, 0]])
        unseen = ways.T @ ways
        uncertainty = self.covariance + np.diag(floor**2) + 1e4 * unseen
        gain = self.covariance @ np.linalg.inv(np.eye(6) + information @ uncertainty)
        step, learnt = gain @ pull, gain @ information @ self.covariance
        covariance = self.covariance - learnt + unseen @ learnt @ unseen
        return State(self.mean + step - unseen @ step, (covariance + covariance.T) / 2, self.time)

    def place(self, peaks: Peaks) -> np.ndarray:
        """The peaks deskewed and in the odometry frame, as x + 1j * y."""
        x, y, yaw, forward, left, yaw_rate = self.mean.tolist()
        half_turned = np.exp(0.5j * yaw_rate * peaks.times)
        seen = half_turned * (complex(forward, left) * peaks.times + half_turned * peaks.points)
        return complex(x, y) + np.exp(1j * yaw) * seen
