"""Which cells near the radar belong to the vehicle that carries it.

Scans are on the working grid, and each mask has only as many of their first bins as it needs.
"""

import math

import cv2
import numpy as np

from radar_despeckle.navtech.fusion.own_echoes import suspected_share
from radar_despeckle.navtech.geometry.motion import radians_per_turn
from radar_despeckle.navtech.measures import COUNT, ranges_of
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import Corners, MountSettings

_CAR = [(2.5, 1.0), (-2.5, 1.0), (-2.5, -1.0), (2.5, -1.0)]
_LANE = [(2.7, 1.7), (-10.0, 1.7), (-10.0, -1.7), (2.7, -1.7)]  # where a car's echoes may lie
_HALO = 2.4  # metres
_RISE, _RISE_RANGE = 26 * COUNT, 0.9  # within that many metres along a spoke
_RASTER = 512  # pixels a side, on which a footprint is drawn


def on_vehicle(scan: Scan, footprint: Corners, mount: MountSettings) -> np.ndarray:
    """The cells within the footprint. With none: a car round the radar, and its echoes' tails."""
    if footprint:
        return _within(scan, footprint, mount)
    car, lane = (_within(scan, c, MountSettings(mount_yaw=mount.mount_yaw)) for c in (_CAR, _LANE))
    own = suspected_share(scan, mount.mount_yaw) > 0.5
    # Outside that lane there is only the radar's halo, which dies away: a rise is something else.
    near = scan.counts[: len(own)]
    before = np.ones((max(round(_RISE_RANGE / scan.bin_size), 2), 1), np.uint8)
    dying = near < cv2.erode(near, before, anchor=(0, len(before) - 1)) + _RISE
    own &= lane[: len(own)] | dying & (ranges_of(scan)[: len(own), None] < _HALO)
    own[: len(car)] |= car
    return own


def _within(scan: Scan, footprint: Corners, mount: MountSettings) -> np.ndarray:
    corners = np.array(footprint) - (mount.mount_x, mount.mount_y)
    reach = max(float(np.hypot(*corners.T).max()), scan.bin_size)
    scale, middle = _RASTER / 2 / reach, _RASTER / 2
    outline = np.rint(corners * scale + middle).astype(np.int32)
    drawn = cv2.fillPoly(np.zeros((_RASTER + 1,) * 2, np.uint8), [outline], 1)
    bins = max(math.ceil((reach - scan.first_range) / scan.bin_size), 1)
    radii = ranges_of(scan)[:bins, None] * scale
    angles = scan.bearings * radians_per_turn(scan) + mount.mount_yaw
    x, y = ((middle + radii * side(angles)).astype(np.float32) for side in (np.cos, np.sin))
    return cv2.remap(drawn, x, y, cv2.INTER_NEAREST) > 0
