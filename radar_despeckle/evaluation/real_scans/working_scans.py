"""A recording's scans on the working grid, as 8-bit counts."""

from collections.abc import Collection
from functools import partial
from itertools import islice

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.simulator.receiver import BIN_SIZE, BINS, SPOKES
from radar_despeckle.pixels import to_pixels

# The keywords for a pipeline that takes scans which are on the working grid already.
WORKING_GRID = {"sensor": "navtech", "range_resolution": BIN_SIZE, "azimuth_axis": "columns"}
as_counts = partial(to_pixels, dtype=np.dtype(np.uint8), full_scale=255)


def working_scans(recording: Recording, sensor: Sensor, which: Collection[int]) -> list[np.ndarray]:
    """The nearest `BINS` bins of the scans numbered `which`, less any damaged or blank ones."""
    if not sensor.is_polar:
        raise RadarError("this needs polar radar scans, and sensor image has none")
    scans = []
    for index, frame in enumerate(islice(recording.frames(), max(which, default=-1) + 1)):
        if index in which:
            with recording.skipping_failure(frame.name):
                scan = sensor.unpack(frame.read())
                if not scan.uniform:
                    counts = as_counts(scan.filled().coarsened(scan.oversampling).counts[:BINS])
                    size = SPOKES, len(counts)
                    scans.append(cv2.resize(counts, size, interpolation=cv2.INTER_NEAREST))
    if not scans:
        raise RadarError(f"{recording.path} has no usable scans from sensor {sensor.name}")
    if len({scan.shape for scan in scans}) > 1:
        raise RadarError(f"the scans of {recording.path} differ in their number of range bins")
    return scans
