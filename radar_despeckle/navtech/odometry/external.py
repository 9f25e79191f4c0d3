"""The radar's pose and twist at each scan's stamp, from a vehicle's odometry or twist."""

from bisect import bisect, insort

import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.settings import MountSettings

MAX_AGE = 500_000_000  # nanoseconds between a scan and the sample that is used for it


class ExternalOdometry:
    def __init__(self, capacity: int | None = None) -> None:
        self._capacity = capacity
        self._samples: list[tuple[int, Twist | None, Pose]] = []

    def add(self, stamp: int, twist: Twist | None, pose: Pose | None = None) -> None:
        """A `twist` of None says that the source is lost. Without a `pose`, twists are summed."""
        twist = None if twist is None else twist.checked()
        if self._capacity:
            if self._samples and stamp < self._samples[-1][0] - MAX_AGE:  # a bag looped
                self._samples.clear()
            del self._samples[: -self._capacity]
        if pose is None or not np.isfinite(pose).all():
            pose = self._dead_reckoned(stamp)
        insort(self._samples, (stamp, twist, pose), key=lambda sample: sample[0])

    def age(self, stamp: int) -> float:
        """Nanoseconds from `stamp` to the nearest sample."""
        return min((abs(sample[0] - stamp) for sample in self._around(stamp)), default=np.inf)

    def at(self, stamp: int, mount: MountSettings) -> Estimate:
        """From the nearest sample, if that is within `MAX_AGE`."""
        if self.age(stamp) > MAX_AGE:
            return Estimate.lost(Pose(), "there is no odometry near the scan's stamp")
        time, twist, pose = min(self._around(stamp), key=lambda sample: abs(sample[0] - stamp))
        radar = Pose.of_mount(mount)
        if twist is None:
            return Estimate.lost(pose.then(radar), "odometry is lost")
        pose = pose.moved(twist, (stamp - time) / 1e9)
        return Estimate.given(pose.then(radar), twist.at_mount(*radar))

    def _around(self, stamp: int) -> list[tuple[int, Twist | None, Pose]]:
        after = bisect(self._samples, stamp, key=lambda sample: sample[0])
        return self._samples[max(after - 1, 0) : after + 1]

    def _dead_reckoned(self, stamp: int) -> Pose:
        for time, twist, pose in self._around(stamp)[:1]:
            if twist is None or abs(stamp - time) > 2 * MAX_AGE:
                return pose
            return pose.moved(twist, (stamp - time) / 1e9)
        return Pose()
