"""Inputs to trace and check a graph with, where the user gives none."""

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.sensors.layouts import LAYOUTS, NOMINAL_AZIMUTHS, RADIATE_BINS
from radar_despeckle.navtech.sensors.spoke_metadata import ENCODER_STEPS, RECORD, VALID
from radar_despeckle.navtech.simulator.speckle import in_eight_bits, speckle
from radar_despeckle.pixels import check_size

_SMALLEST_SIDE = 16
_FINE_BINS = 4  # in a working bin, for every data set but RADIATE


def probe_image(rows: int, columns: int) -> np.ndarray:
    """Speckled waves with white at 1. Sides of 0 are a RADIATE scan's."""
    rows, columns = rows or RADIATE_BINS, columns or NOMINAL_AZIMUTHS
    check_size(rows, columns)
    if min(rows, columns) < _SMALLEST_SIDE:
        raise RadarError(f"rows and columns must be {_SMALLEST_SIDE} or more")
    waves = np.outer(np.sin(np.arange(rows) / 9), np.sin(np.arange(columns) / 13))
    noise = speckle(waves.shape, 4, np.random.default_rng(0))
    return in_eight_bits((0.25 + 0.15 * waves) * noise).astype(np.float32)


def probe_scan(sensor: str, rows: int, columns: int) -> np.ndarray:
    """Eight bits, in the sensor's layout. Sides of 0 are its data set's."""
    if sensor == "navtech" and not (rows and columns):
        raise RadarError("for sensor navtech, give a recording with --like, or rows and columns")
    layout = LAYOUTS[sensor]
    bins = layout.working_bins * (1 if sensor == "radiate" else _FINE_BINS)
    with_metadata = NOMINAL_AZIMUTHS, RECORD.itemsize + bins
    usual = with_metadata if layout.metadata == "always" else (bins, NOMINAL_AZIMUTHS)
    scan = (probe_image(rows or usual[0], columns or usual[1]) * 255).round().astype(np.uint8)
    if layout.metadata == "always" or (sensor == "mulran" and scan.shape == with_metadata):
        records, spokes = np.zeros(len(scan), RECORD), np.arange(len(scan))
        records["time"], records["flag"] = 1_550_000_000 * 10**6 + 625 * spokes, VALID
        records["encoder"] = spokes * ENCODER_STEPS // len(scan)
        scan[:, : RECORD.itemsize] = records[:, None].view(np.uint8)
    return scan
