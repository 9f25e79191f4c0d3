"""What despeckling does to detection, on RADIATE's labelled vehicles.

A vehicle is hit if a point falls in its box. Empty space is where the scans before and after this
one, whose noise is independent of its own, are both at the noise floor for 4 m around.
"""

import json

import cv2
import numpy as np
from timing import print_header, print_row, sequence

from radar_despeckle import Despeckler, Detector, PolarToCartesian
from radar_despeckle.formats.navtech.sources import open_recording

SIZE, CELL = 1152, 0.173611
THRESHOLDS = range(2, 121)
BUDGETS = (0.1, 1, 10)  # points a scan in empty space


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


def outcome(detect, scans, truths):
    """Vehicles hit, and points a scan in empty space and in all."""
    hits = strays = total = 0
    for scan, (vehicles, empty) in zip(scans, truths, strict=True):
        cells = tuple(((SIZE - 1) / 2 - detect(scan)[:, :2] / CELL).round().astype(int).T)
        hits += sum(mask[cells].any() for mask in vehicles)
        strays += empty[cells].sum()
        total += len(cells[0])
    return hits, strays / len(scans), total / len(scans)


def main():
    root = sequence("radiate")
    raw = [frame.read() for frame in open_recording(root).frames()]
    labels = json.loads((root / "annotations" / "annotations.json").read_text())
    inner = range(1, len(raw) - 1)
    truths = [(vehicle_masks(labels, i), empty_space((raw[i - 1], raw[i + 1]))) for i in inner]
    print(f"{len(inner)} scans, {sum(len(vehicles) for vehicles, _ in truths)} labelled vehicles")
    print(f"{np.mean([empty.mean() for _, empty in truths]) * 4 / np.pi:.0%} of the disc is empty")
    columns = (f"Hits with at most {budget} strays a scan (threshold)" for budget in BUDGETS)
    print_header("Method", "Scans", *columns, "At the default: hits, strays, points")
    inputs = {"raw": raw[1:-1], "despeckled": list(map(Despeckler(), raw[1:-1]))}
    for method in ("cfar", "k_strongest"):
        for name, scans in inputs.items():
            curve = {
                t: outcome(Detector(method=method, threshold=t), scans, truths) for t in THRESHOLDS
            }
            best = (
                max((hits, t) for t, (hits, strays, _) in curve.items() if strays <= budget)
                for budget in BUDGETS
            )
            default = outcome(Detector(method=method, despeckled=name != "raw"), scans, truths)
            print_row(
                method,
                name,
                *(f"{hits} ({t})" for hits, t in best),
                "{}, {:.1f}, {:.0f}".format(*default),
            )


if __name__ == "__main__":
    main()
