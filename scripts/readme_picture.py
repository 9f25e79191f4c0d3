"""Draws docs/images/radar.png: one scan of the simulated drive, raw, despeckled and fused."""

from pathlib import Path

import cv2
import numpy as np

from radar_despeckle import ScanPipeline
from radar_despeckle.navtech.simulator.drive import StreetDrive

PICTURE = Path(__file__).parents[1] / "docs/images/radar.png"
SCAN, SIZE, RESOLUTION = 20, 520, 0.14
BLACK, WHITE = 12, 105  # counts
GREYS = 48  # enough to look smooth, in a smaller file
ARTEFACT, TRAFFIC = (60, 170, 255), (130, 235, 110)  # BGR
# By panel: the words, their colour, where they are written and what they point at, in pixels.
LABELS = {
    "Despeckled": [
        ("streak", ARTEFACT, (420, 225), (440, 264)),
        ("own echoes", ARTEFACT, (320, 195), (268, 280)),
        ("ghost", ARTEFACT, (120, 120), (158, 190)),
    ],
    "Fused": [
        ("moving car", TRAFFIC, (110, 80), (236, 108)),
        ("oncoming car", TRAFFIC, (60, 425), (222, 384)),
        ("person", TRAFFIC, (350, 240), (318, 270)),
        ("ghosts remain", ARTEFACT, (50, 120), (150, 190)),
    ],
}


def write(
    panel: np.ndarray, words: str, place: tuple[int, int], colour: tuple, size: float
) -> None:
    cv2.putText(panel, words, place, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)


def panel_of(title: str, counts: np.ndarray) -> np.ndarray:
    steps = np.rint(np.interp(counts, (BLACK, WHITE), (0, GREYS - 1)))
    panel = cv2.cvtColor((steps * 255 / (GREYS - 1)).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    panel = cv2.copyMakeBorder(panel, 30, 0, 2, 2, cv2.BORDER_CONSTANT)
    write(panel, title, (8, 21), (255, 255, 255), 0.65)
    for words, colour, (x, y), target in LABELS.get(title, []):
        (width, _), _ = cv2.getTextSize(words, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
        start = int(np.clip(target[0], x, x + width)), y + 6 if target[1] > y else y - 16
        cv2.line(panel, start, target, colour, 1, cv2.LINE_AA)
        write(panel, words, (x, y), colour, 0.55)
    return panel


def main() -> None:
    drive = StreetDrive()
    pipeline = ScanPipeline(device="cpu", cartesian_size=SIZE, cartesian_resolution=RESOLUTION)
    every = [pipeline(drive.scan(index)) for index in range(SCAN + 1)]
    results = every[-1]
    scans = {"Raw": results.raw, "Despeckled": results.despeckled_scan, "Fused": results.fused_scan}
    panels = [panel_of(title, results.cartesian(scan)) for title, scan in scans.items()]
    cv2.imwrite(str(PICTURE), np.hstack(panels), [cv2.IMWRITE_PNG_COMPRESSION, 9])


if __name__ == "__main__":
    main()
