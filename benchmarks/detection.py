"""The detector and the map on real scans.

A labelled vehicle is hit if a point falls in its box. Empty space is where the two scans after this
one, which fusion has not seen, are both at the noise floor for 4 m around.
"""

import json
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from timing import city_drive, print_header, print_row, sequence

from radar_despeckle import Despeckler, Detector, PolarToCartesian
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.navtech.fusion.fusion import Fusion
from radar_despeckle.navtech.occupancy.occupancy_map import FREE, OCCUPIED, OccupancyMap
from radar_despeckle.navtech.odometry.odometry import Odometry
from radar_despeckle.navtech.settings import ScanSettings

SIZE, CELL = 1152, 0.173611
KINDS = "raw", "despeckled", "fused"


def vehicle_masks(labels, frame):
    masks = []
    for track in labels:
        box = track["bboxes"][frame] if frame < len(track["bboxes"]) else None
        if box and "pedestrian" not in track["class_name"]:
            x, y, width, height = box["position"]
            corners = cv2.boxPoints(
                ((x + width / 2, y + height / 2), (width, height), -box["rotation"])
            )
            mask = cv2.fillConvexPoly(
                np.zeros((SIZE, SIZE), np.uint8), corners.round().astype(np.int32), 1
            )
            masks.append(mask > 0)
    return masks


def empty_space(neighbours):
    convert, empty = PolarToCartesian(), np.hypot(*(np.mgrid[:SIZE, :SIZE] - SIZE / 2)) < SIZE / 2
    for scan in neighbours:
        level = cv2.dilate(convert(cv2.blur(scan, (3, 5))), np.ones((47, 47), np.uint8))
        empty &= level < np.median(scan) + 10
    return empty


def views(folder, sensor="radiate", change=lambda image: image):
    """For each scan: its raw, despeckled and fused forms by name, and odometry's estimate."""
    despeckler, odometry, fusion = Despeckler(sensor), Odometry(), Fusion()
    for frame in open_recording(folder).frames():
        raw = despeckler.sensor.unpack(change(frame.read()), frame.stamp)
        clean, estimate = despeckler.process(raw), odometry.update(raw)
        fused = replace(raw, counts=fusion.update(raw, clean, estimate))
        yield dict(zip(KINDS, (raw, clean, fused), strict=True)), estimate


def vehicles():
    root = sequence("radiate")
    scans = [forms for forms, _ in views(root)]
    labels = json.loads((root / "annotations" / "annotations.json").read_text())
    truths = {
        i: (vehicle_masks(labels, i), empty_space(s["raw"].counts for s in scans[i + 1 : i + 3]))
        for i in range(1, len(scans) - 1)
    }
    print(f"{len(truths)} scans, {sum(len(boxes) for boxes, _ in truths.values())} vehicles")
    print_header("Method", "Scans", "Vehicles hit", "False alarms a scan", "Points a scan")
    for method, kind in product(("cfar", "k_strongest"), KINDS):
        detector, hits, false, total = Detector(method=method, despeckled=kind != "raw"), 0, 0, 0
        for index, (boxes, empty) in truths.items():
            points = detector.process(scans[index][kind])
            cells = tuple(((SIZE - 1) / 2 - points[:, :2] / CELL).round().astype(int).T)
            hits += sum(mask[cells].any() for mask in boxes)
            false, total = false + empty[cells].sum(), total + len(points)
        print_row(
            method, kind, str(hits), f"{false / len(truths):.1f}", f"{total / len(truths):.0f}"
        )


def added_noise():
    """A point is false where the despeckled scan, without the added noise, is at its floor."""
    root, rng = sequence("oxford"), np.random.default_rng(0)
    clean = [
        Detector("oxford").peaks(s["despeckled"]).scan.counts for s, _ in views(root, "oxford")
    ]
    empties = [cv2.dilate(c, np.ones((3, 3), np.uint8)) < np.median(c) + 8 / 255 for c in clean]
    print_header("Noise of 14 counts, alike over", *(f"False alarms, {kind}" for kind in KINDS))
    for alike in (1, 4):

        def noisy(image, alike=alike):
            cells = image[:, 11:] + rng.normal(0, 14, (400, 3768 // alike)).repeat(alike, 1)
            return np.hstack([image[:, :11], cells.round().clip(0, 255).astype(np.uint8)])

        false = {kind: [] for kind in KINDS}
        for (forms, _), empty in zip(views(root, "oxford", noisy), empties, strict=True):
            for kind, scan in forms.items():
                peaks = Detector("oxford", despeckled=kind != "raw").peaks(scan)
                false[kind].extend(empty[peaks.bins, peaks.spokes])
        print_row(f"{alike} bins", *(f"{np.mean(shares):.1%}" for shares in false.values()))


def own_lane():
    detector, grid = Detector(), OccupancyMap(ScanSettings(), keep_all=True)
    body = np.arange(-2, 2.01, 0.1)[:, None] + 1j * np.arange(-0.9, 0.91, 0.1)
    on_car, driven = {kind: [] for kind in KINDS[1:]}, []
    for forms, estimate in views(city_drive()):
        for kind, seen in on_car.items():
            x, y = detector.process(forms[kind])[:, :2].T
            seen.append(((x > -4) & (x < 2.5) & (abs(y) < 1)).any())
        grid.update(forms["fused"], estimate)
        driven.append(complex(*estimate.pose[:2]) + body * np.exp(1j * estimate.pose.yaw))
    whole = grid.whole()
    places = (np.ravel(driven) - complex(whole.origin_x, whole.origin_y)) / whole.resolution
    states = whole.cells[tuple(np.unique(np.int32([places.imag, places.real]), axis=1))]
    for kind, seen in on_car.items():
        print(f"{kind} scans with a point on the car: {sum(seen)} of {len(seen)}")
    occupied, free = (np.mean(states == state) for state in (OCCUPIED, FREE))
    print(f"Cells that the car drove over: {occupied:.2%} occupied, {free:.1%} free")


def main():
    vehicles()
    added_noise()
    own_lane()


if __name__ == "__main__":
    main()
