"""How near odometry comes to the references of real recordings."""

import numpy as np

from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.navtech.odometry.odometry import Odometry
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings


def recorded(folder, name):
    sensor = Sensor(SensorSettings(sensor=name))
    return [sensor.unpack(frame.read(), frame.stamp) for frame in open_recording(folder).frames()]


def follow(scans):
    odometry = Odometry()
    return [odometry.update(scan) for scan in scans]


def pair_errors(oxford):
    """Metres and degrees from Oxford's odometry, which joins the turns' middles and has y right."""
    scans = recorded(oxford, "oxford")
    estimates = follow(scans)
    twists = [e.twist for e in (estimates[1], *estimates[1:])]
    x, y, yaw = np.transpose(
        [e.pose.moved(t, s.period / 2) for e, t, s in zip(estimates, twists, scans, strict=True)]
    )
    table = np.loadtxt(oxford / "gt/radar_odometry.csv", delimiter=",", skiprows=1)
    table = table[np.isin(table[:, 9], [scan.stamp // 1000 for scan in scans[:-1]])]
    steps = np.diff(x + 1j * y) * np.exp(-1j * yaw[:-1]) - (table[:, 2] - 1j * table[:, 3])
    return abs(steps), np.degrees(abs(np.diff(yaw) + table[:, 7]))


def track_error(places, folder):
    """RMS metres from GNSS over rigidly fitted 200 m stretches, at the clocks' best offset."""
    reference = np.loadtxt(folder / "reference.csv", delimiter=",", skiprows=1)
    ours, gnss = np.array(places)[:, :2] @ (1, 1j), reference[:, 1:3] @ (1, 1j)
    step = abs(np.gradient(reference[:, 3:5] @ (1, 1j)))
    driven, numbers = step.cumsum(), np.arange(len(ours))
    usable = np.isfinite(gnss) & (step > 0.25)
    starts = np.arange(0, driven[-1] - 200, 20)
    stretches = [usable & (driven >= start) & (driven < start + 200) for start in starts]

    def mean_square(a, b):
        a, b = a - a.mean(), b - b.mean()
        return (np.vdot(a, a).real + np.vdot(b, b).real - 2 * abs(np.vdot(a, b))) / len(a)

    shifted = [np.interp(numbers + offset, numbers, ours) for offset in np.linspace(-2, 2, 41)]
    return min(np.mean([mean_square(z[s], gnss[s]) for s in stretches]) for z in shifted) ** 0.5
