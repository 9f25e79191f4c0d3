"""Scenes that trouble odometry, and a radar that is driven through them at will."""

from itertools import pairwise

import numpy as np

from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.simulator.receiver import (
    GLINT_OVERSAMPLING,
    Echoes,
    Receiver,
    deposit,
    from_decibels,
)

PERIOD = 0.25
NOTHING = np.zeros(0, complex)
OWN_ECHOES = np.array([-1, -2.2, -3.5 + 0.5j, -4.4, -5.2 - 0.3j, 2.5, 1.5 + 1j])


def stamp(turns):
    return 1_600_000_000 * 10**9 + round(turns * PERIOD * 1e9)


def unpack(images, turns=None, **settings):
    """`turns` gives the stamps."""
    sensor = Sensor(SensorSettings(**settings))
    stamps = [None] * len(images) if turns is None else map(stamp, turns)
    return [sensor.unpack(image, time) for image, time in zip(images, stamps, strict=True)]


def posts(count=900, seed=0):
    """Reflectors, as x + 1j * y."""
    return np.random.default_rng(seed).uniform(-130, 130, (count, 2)) @ (1, 1j)


def wall(start, end):
    return np.linspace(start, end, int(abs(end - start) / 0.05))


def bus(left):
    """Posts 0.7 m apart on a vehicle 12 m long, ahead of the radar in another lane."""
    return np.add.outer(np.arange(5, 17, 0.7), 1j * (left + np.array([-1.2, 0, 1.2]))).ravel()


def path(twists):
    """The pose at the middle of each turn."""
    poses = [Pose()]
    for before, after in pairwise(twists):
        poses.append(poses[-1].moved(Twist(*before), PERIOD / 2).moved(Twist(*after), PERIOD / 2))
    return poses


def render(pose, twist, glints, rough=NOTHING, carried=OWN_ECHOES, seed=0):
    """A scan in RADIATE's layout. What is `carried` keeps its place beside the radar."""

    def power(points, fine, decibels, carried=NOTHING):
        points = (points - complex(pose.x, pose.y)) * np.exp(-1j * pose.yaw)
        bearings = np.full(len(points), 0.5)
        for _ in range(3):
            x, y, yaw = Twist(*twist).pose_after((bearings - 0.5) * PERIOD)
            seen = (points - x - 1j * y) * np.exp(-1j * yaw)
            bearings = -np.angle(seen) / (2 * np.pi) % 1
        seen = np.append(seen, carried)
        levels = np.append(np.full(len(points), decibels), np.full(len(carried), 45))
        levels = from_decibels(levels - 0.06 * abs(seen))
        return deposit(abs(seen), -np.angle(seen) / (2 * np.pi) % 1, levels, fine)

    echoes = Echoes(power(glints, GLINT_OVERSAMPLING, 25, carried), power(rough, 1, 25))
    counts = Receiver(looks=1, interference=0.02).measure(echoes, np.random.default_rng(seed))
    return counts.round().astype(np.uint8)


def drive(twists, glints, **scene):
    """The images, and the true poses."""
    poses = path(twists)
    moments = enumerate(zip(poses, twists, strict=True))
    return [render(*moment, glints, seed=n, **scene) for n, moment in moments], np.array(poses)
