"""Odometry's accuracy on real drives, and its time on one thread beside KISS-ICP's.

KISS-ICP (`pip install kiss-icp`) gets the 12 strongest cells of each spoke; picking them is not
timed. The two take turns scan by scan. The measures of accuracy are the tests' own.
"""

import importlib.util
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from timing import city_drive, print_header, print_row, sequence

from radar_despeckle.navtech.odometry.odometry import Odometry

sys.path.append(str(Path(__file__).parents[1] / "test/navtech/odometry"))
from odometry_scores import pair_errors, recorded, track_error

STRONGEST, MIN_RANGE = 12, 5.0


class Ours:
    name = "Odometry"

    def __init__(self):
        self.odometry = Odometry()

    def prepare(self, scan):
        return (scan,)

    def place(self, scan):
        return self.odometry.update(scan).pose[:2]


class Kiss:
    def __init__(self, voxel):
        from kiss_icp.config import KISSConfig
        from kiss_icp.kiss_icp import KissICP

        config = KISSConfig()
        config.mapping.voxel_size, config.registration.max_num_threads = voxel, 1
        self.name, self.icp = f"KISS-ICP, {voxel:g} m voxels", KissICP(config)

    def prepare(self, scan):
        first = int(MIN_RANGE / scan.bin_size)
        rows = first + np.argpartition(scan.counts[first:], -STRONGEST, axis=0)[-STRONGEST:]
        points = (scan.first_range + rows * scan.bin_size) * np.exp(-2j * np.pi * scan.bearings)
        cloud = np.stack([points.real, points.imag, np.zeros(points.shape)], -1)
        return cloud.reshape(-1, 3), np.tile(scan.bearings, STRONGEST)

    def place(self, cloud, times):
        self.icp.register_frame(cloud, times)
        return self.icp.last_pose[:2, 3].copy()


def race(scans):
    """Each method's name, positions, and CPU milliseconds for each scan."""
    methods = [Ours()]
    if importlib.util.find_spec("kiss_icp"):
        methods += [Kiss(1.0), Kiss(2.0)]
    results = [(method.name, [], []) for method in methods]
    for scan in scans:
        for method, (_, places, times) in zip(methods, results, strict=True):
            given, start = method.prepare(scan), time.process_time()
            places.append(method.place(*given))
            times.append(1e3 * (time.process_time() - start))
    return results


def main():
    cv2.setNumThreads(1)
    city = city_drive()
    results = race(recorded(city, "radiate"))
    print_header("city_drive", "Track error, m", "Mean ms", "Worst ms", "Times ours")
    for name, places, times in results:
        error, ratio = track_error(places, city), sum(times) / sum(results[0][2])
        print_row(name, *(f"{x:.2f}" for x in (error, np.mean(times), max(times), ratio)))

    metres, degrees = pair_errors(sequence("oxford"))
    print_header("Oxford, a pair", "cm", "Degrees")
    print_row("Mean", f"{100 * metres.mean():.1f}", f"{degrees.mean():.3f}")
    print_row("Worst", f"{100 * metres.max():.1f}", f"{degrees.max():.3f}")


if __name__ == "__main__":
    main()
