"""The radar's velocity at each scan's stamp, from a vehicle's odometry."""

from bisect import bisect, insort

from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.settings import MountSettings

MAX_AGE = 500_000_000  # nanoseconds between a scan and the velocity that is used for it


class TwistHistory:
    def __init__(self, capacity: int | None = None) -> None:
        self._capacity = capacity
        self._samples: list[tuple[int, Twist]] = []

    def add(self, stamp: int, twist: Twist) -> None:
        twist = twist.checked()
        if self._capacity:
            if self._samples and stamp < self._samples[-1][0] - MAX_AGE:  # a bag looped
                self._samples.clear()
            del self._samples[: -self._capacity]
        insort(self._samples, (stamp, twist))

    def at(self, stamp: int, mount: MountSettings) -> Twist | None:
        """The radar's twist from the nearest sample, if that is within `MAX_AGE`."""
        after = bisect(self._samples, (stamp,))
        around = self._samples[max(after - 1, 0) : after + 1]
        nearest = min(around, key=lambda sample: abs(sample[0] - stamp), default=None)
        if nearest is None or abs(nearest[0] - stamp) > MAX_AGE:
            return None
        return nearest[1].at_mount(mount.mount_x, mount.mount_y, mount.mount_yaw)
