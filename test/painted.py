"""Noise-free RADIATE scans with echoes at chosen places, which are x + iy in metres."""

import cv2
import numpy as np

from radar_despeckle.navtech.simulator.receiver import BIN_SIZE, BINS, SPOKES

FLOOR = 20


def line(start, end):
    return np.linspace(start, end, int(abs(end - start) / 0.02))


def painted(*things):
    """Each thing is some places and their counts above the floor."""
    scan = np.zeros((BINS, SPOKES), np.float32)
    for places, counts in things:
        places = np.atleast_1d(places)
        places = places[abs(places) < BINS * BIN_SIZE]
        spokes = np.floor(-np.angle(places) / (2 * np.pi) * SPOKES).astype(int) % SPOKES
        np.maximum.at(scan, ((abs(places) / BIN_SIZE).astype(int), spokes), counts)
    blurred = np.max([np.roll(scan, side, 1) * (1 - 0.2 * abs(side)) for side in (-1, 0, 1)], 0)
    blurred = np.maximum(blurred, 0.7 * cv2.dilate(blurred, np.ones((3, 1), np.uint8)))
    return (FLOOR + blurred).round().astype(np.uint8)


def distances(places, points):
    """From each place to the nearest row of a cloud."""
    found = points[:, 0] + 1j * points[:, 1]
    return abs(np.atleast_1d(places)[:, None] - found).min(1, initial=np.inf)
