"""How much better Oxford's scans agree with later ones once their smear is taken out.

Each pair is laid one on the other by the data set's odometry, and correlated from 5 to 60 m.
"""

import cv2
import numpy as np
from timing import print_header, print_row, sequence

from radar_despeckle import PolarToCartesian
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.external import ExternalOdometry
from radar_despeckle.navtech.settings import MountSettings

SIZE, CELL = 1000, 0.1728


def pose_between(twist_at, start, end):
    """Where the radar is at `end`, in its frame at `start`: x + iy, and yaw."""
    place, heading = 0j, 0.0
    times = np.linspace(start, end, 101)
    for time in (times[1:] + times[:-1]) / 2:
        x, y, yaw = twist_at(int(time)).pose_after(np.array((end - start) / 1e11))
        place, heading = place + (x + 1j * y) * np.exp(1j * heading), heading + yaw
    return place, heading


def agreement(earlier, later, place, heading):
    forward, left = ((SIZE - 1) / 2 - np.mgrid[:SIZE, :SIZE]) * CELL
    points = forward + 1j * left
    seen = (points - place) * np.exp(-1j * heading)
    columns, rows = (np.float32((SIZE - 1) / 2 - axis / CELL) for axis in (seen.imag, seen.real))
    moved = cv2.remap(later, columns, rows, cv2.INTER_LINEAR)
    shared = (abs(points) > 5) & (abs(points) < 60) & (abs(seen) > 5)
    return np.corrcoef(earlier[shared], moved[shared])[0, 1]


def main():
    recording, history = open_recording(sequence("oxford")), ExternalOdometry()
    for velocity in recording.velocities():
        history.add(*velocity)
    frames = list(recording.frames())
    convert = PolarToCartesian("oxford", cartesian_size=SIZE, cartesian_resolution=CELL)

    def twist_at(stamp):
        return history.at(stamp, MountSettings()).twist

    # Uncompensated, a scan is best placed at the middle of its turn.
    ways = [
        ([convert(f.read(), Twist()) for f in frames], 125_000_000),
        ([convert(f.read(), twist_at(f.stamp)) for f in frames], 0),
    ]
    print_header("Scans apart", "Pairs", "As measured", "Deskewed", "Pairs that improve")
    for gap in (1, 4, 8):
        pairs = [(i, i + gap) for i in range(len(frames) - gap)]
        before, after = (
            np.array(
                [
                    agreement(
                        images[a],
                        images[b],
                        *pose_between(twist_at, frames[a].stamp + delay, frames[b].stamp + delay),
                    )
                    for a, b in pairs
                ]
            )
            for images, delay in ways
        )
        print_row(
            gap, len(pairs), f"{before.mean():.3f}", f"{after.mean():.3f}", sum(after > before)
        )


if __name__ == "__main__":
    main()
