"""The library's calls beside OpenCV's, on the CPU."""

import cv2
import numpy as np
from timing import median_seconds, print_header, print_row, sample_scan

from radar_despeckle import Despeckler, Detector, EdgeMapper, PolarToCartesian


def warp_polar(azimuth_rows, size):
    centre, flags = (size - 1) / 2, cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpPolar(azimuth_rows, (size, size), (centre, centre), size / 2, flags)


def with_uneven_encoder(scan):
    scan = scan.copy()
    steps = 13 + 14 * np.arange(400) + np.random.default_rng(0).integers(-5, 1, 400)
    scan[:, 8:10] = steps.astype("<u2")[:, None].view(np.uint8)
    return scan


def compare(name, sensor, scan, **timing):
    despeckle, edges = Despeckler(sensor, device="cpu"), EdgeMapper(sensor, device="cpu")
    convert, detect = PolarToCartesian(sensor), Detector(sensor)
    rows = np.ascontiguousarray(scan[:, 11:] if sensor == "oxford" else scan.T)
    size = convert.grid(scan).size
    peers = {
        "fastNlMeansDenoising": lambda: cv2.fastNlMeansDenoising(scan, None, 8, 7, 21),
        "warpPolar": lambda: warp_polar(rows, size),
    }
    work = [
        ("Despeckle", lambda: despeckle(scan), "fastNlMeansDenoising"),
        (
            "Despeckle, edges, both Cartesian",
            lambda: (convert(despeckle(scan)), convert(edges(scan))),
            "fastNlMeansDenoising",
        ),
        ("Polar to Cartesian", lambda: convert(scan), "warpPolar"),
        ("The same, motion compensated", lambda: convert(scan, (10, 0, 0.1)), "warpPolar"),
        ("Detect (CFAR)", lambda: detect(scan), None),
    ]
    if sensor == "oxford":
        uneven = with_uneven_encoder(scan)
        work.insert(3, ("The same, uneven encoder", lambda: convert(uneven), "warpPolar"))
    seconds = median_seconds(*(call for _, call, _ in work), *peers.values(), **timing)
    theirs = dict(zip(peers, seconds[len(work) :], strict=True))
    for (label, _, peer), ours in zip(work, seconds, strict=False):
        against = (
            (f"`{peer}` {1000 * theirs[peer]:.1f}", f"{theirs[peer] / ours:.1f}")
            if peer
            else ("", "")
        )
        print_row(name, label, f"{1000 * ours:.1f}", *against)


def main():
    print_header("Scan", "Work", "ms", "Peer, ms", "Times as fast")
    radiate = sample_scan("radiate")
    compare("RADIATE", "radiate", radiate)
    compare("Oxford", "oxford", sample_scan("oxford"), repeats=3)
    compare(
        "4096 x 4096",
        "radiate",
        np.tile(radiate, (8, 11))[:4096, :4096].copy(),
        rounds=1,
        repeats=2,
    )


if __name__ == "__main__":
    main()
