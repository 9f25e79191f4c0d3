"""The library's calls beside OpenCV's, on the CPU."""

from itertools import islice

import cv2
import numpy as np
import torch
from timing import (
    LARGE,
    city_drive,
    median_seconds,
    print_header,
    print_row,
    sample_scan,
    settings_of,
    tiled_scan,
    whole_scan,
)

from radar_despeckle import Despeckler, Detector, EdgeMapper, PolarToCartesian, ScanPipeline
from radar_despeckle.formats.navtech.sources import open_recording


def warp_polar(azimuth_rows, size):
    centre, flags = (size - 1) / 2, cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpPolar(azimuth_rows, (size, size), (centre, centre), size / 2, flags)


def with_uneven_encoder(scan):
    scan = scan.copy()
    steps = 13 + 14 * np.arange(400) + np.random.default_rng(0).integers(-5, 1, 400)
    scan[:, 8:10] = steps.astype("<u2")[:, None].view(np.uint8)
    return scan


def non_local_means(image):
    return cv2.fastNlMeansDenoising(image, None, 8, 7, 21)


def compare(name, sensor, scan, **timing):
    settings = settings_of(sensor)
    despeckle, whole = Despeckler(**settings, device="cpu"), whole_scan(sensor)
    convert, detect = PolarToCartesian(**settings), Detector(**settings)
    rows = np.ascontiguousarray(scan[:, 11:] if sensor == "oxford" else scan.T)
    size = convert.grid(scan).size
    peers = {
        "fastNlMeansDenoising": lambda: non_local_means(scan),
        "warpPolar": lambda: warp_polar(rows, size),
    }
    work = [
        ("Despeckle", lambda: despeckle(scan), "fastNlMeansDenoising"),
        ("Despeckle, edges, both Cartesian", lambda: whole(scan), "fastNlMeansDenoising"),
        ("Polar to Cartesian", lambda: convert(scan), "warpPolar"),
        ("The same, deskewed", lambda: convert(scan, (10, 0, 0.1)), "warpPolar"),
        ("Detect (CFAR)", lambda: detect(scan), None),
    ]
    if sensor == "oxford":
        uneven = with_uneven_encoder(scan)
        work.insert(3, ("The same, uneven encoder", lambda: convert(uneven), "warpPolar"))
    report(name, work, peers, **timing)


def compare_general(image):
    despeckle, edges = Despeckler("image", device="cpu"), EdgeMapper("image", device="cpu")
    work = [
        ("Despeckle, general model", lambda: despeckle(image), "fastNlMeansDenoising"),
        ("Edges, general model", lambda: edges(image), "fastNlMeansDenoising"),
    ]
    peers = {"fastNlMeansDenoising": lambda: non_local_means(image)}
    report("{} x {}".format(*image.shape), work, peers, rounds=3, repeats=2)


def compare_on_one_thread():
    """A real drive, whose scans come in order."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    drive = open_recording(city_drive())
    scans = [(frame.read(), frame.stamp) for frame in islice(drive.frames(), 300)]
    (scan, _), coming = scans[0], iter(scans)
    despeckle, pipeline = Despeckler(device="cpu"), ScanPipeline(device="cpu", fused=True)

    def chain():
        results = pipeline(*next(coming))
        return results.edges, results.fused, results.detections

    work = [
        ("Despeckle", lambda: despeckle(scan), "fastNlMeansDenoising"),
        ("Both networks, odometry, fusion, detections", chain, "fastNlMeansDenoising"),
    ]
    peers = {"fastNlMeansDenoising": lambda: non_local_means(scan)}
    report("RADIATE, one thread", work, peers, rounds=25, repeats=8)


def report(name, work, peers, **timing):
    seconds = median_seconds(*(call for _, call, _ in work), *peers.values(), **timing)
    theirs = dict(zip(peers, seconds[len(work) :], strict=True))
    for (label, _, peer), ours in zip(work, seconds, strict=False):
        against = (
            (f"`{peer}` {1000 * theirs[peer]:.1f}", f"{theirs[peer] / ours:.1f}")
            if peer
            else ("", "")
        )
        print_row(name, label, f"{1000 * ours:.{2 if ours < 0.003 else 1}f}", *against)


def main():
    print_header("Scan", "Work", "ms", "Peer, ms", "Times as fast")
    compare("RADIATE", "radiate", sample_scan("radiate"), rounds=15)
    compare("Oxford", "oxford", sample_scan("oxford"), rounds=9, repeats=3)
    compare(LARGE, LARGE, tiled_scan(4096), rounds=3, repeats=2)
    compare_general(tiled_scan(1024))
    compare_on_one_thread()


if __name__ == "__main__":
    main()
