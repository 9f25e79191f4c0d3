"""A large scan is worked on in pieces, which leave no seams and bound its memory."""

import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest

from radar_despeckle import Detector, PolarToCartesian, ScanPipeline
from radar_despeckle.navtech import pieces
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.measures import median
from radar_despeckle.navtech.simulator.drive import PERIOD, StreetDrive
from radar_despeckle.navtech.stages.surfaces import bridged
from radar_despeckle.pixels import MAX_PIXELS

ANY_SHAPE = {"sensor": "navtech", "range_resolution": 0.173611, "azimuth_axis": "columns"}
# Of 2 GiB, the imports take 0.3.
BYTES_A_PIXEL = 1.7 * 2**30 / MAX_PIXELS


@pytest.fixture(scope="module")
def drive():
    street = StreetDrive()
    return [street.scan(number) for number in range(4)]


def results_of(pipeline, image, number):
    """With a blur for the despeckler, which has its own tests."""
    results = pipeline.begin(image, round(number * PERIOD * 1e9))
    results.despeckled_scan = replace(results.raw, counts=cv2.blur(results.raw.counts, (3, 3)))
    return results


def in_small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "MOST_CELLS", 20_000)


def test_pieces_fuse_and_map_as_the_whole_does(drive, monkeypatch):
    def last_results():
        pipeline = ScanPipeline(fused=True, full_scale=255)
        for number, scan in enumerate(drive):
            results = results_of(pipeline, scan.astype(np.float32), number)
            occupancy = results.occupancy
        assert abs(results.fused - results.despeckled).max() > 10
        return results.fused, pipeline.map._tiles.read(pipeline.map._window), occupancy

    fused, scores, _ = last_results()
    in_small_pieces(monkeypatch)
    fused_in_pieces, scores_in_pieces, _ = last_results()
    assert abs(fused_in_pieces - fused).max() < 0.02
    assert scores.any() and np.array_equal(scores_in_pieces, scores)


@pytest.mark.parametrize("method", ["cfar", "k_strongest"])
@pytest.mark.parametrize("holed", [False, True])
def test_pieces_detect_as_the_whole_does(drive, monkeypatch, method, holed):
    scan = drive[0].astype(np.float32)
    if holed:
        scan[100:160, 20:90] = np.nan
    detect = Detector(method=method, despeckled=False, full_scale=255)
    whole = detect(scan)
    in_small_pieces(monkeypatch)
    assert len(whole) > 100 and np.array_equal(detect(scan), whole)


@pytest.mark.parametrize("twist", [(0, 0, 0), (30, 4, 0.5), (-150, 0, -1)])
@pytest.mark.parametrize(("spokes", "size"), [(400, 1152), (399, 1151)])
def test_pieces_draw_as_the_whole_does(drive, monkeypatch, twist, spokes, size):
    scan, convert = drive[0][:, :spokes], PolarToCartesian(cartesian_size=size)
    whole = convert(scan, twist)
    in_small_pieces(monkeypatch)
    assert cv2.absdiff(convert(scan, twist), whole).max() <= 1


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("shape", [(1728, 1200), (5184, 400), (576, 7200)])
def test_every_stage_together_would_fit_two_gibibytes_at_the_size_limit(
    drive, monkeypatch, shape, dtype
):
    share = np.prod(shape) / MAX_PIXELS  # by which all that has a fixed size is scaled down
    monkeypatch.setattr(pieces, "MOST_CELLS", round(pieces.MOST_CELLS * share))
    sizes = {"cartesian_size": round(4096 * share**0.5), "map_size": 20.0}
    pipeline = ScanPipeline(**ANY_SHAPE, **sizes, azimuths=shape[1], fused=True, full_scale=255)
    scan = cv2.resize(np.tile(drive[0], (9, 1))[: shape[0]], shape[::-1])
    scan[:, 7] = 0
    results_of(ScanPipeline(fused=True), drive[0], 0).estimate  # noqa: B018, for its late imports
    tracemalloc.start()
    try:
        for number in range(3):
            results = results_of(pipeline, scan.astype(dtype), number)
            results.twist = Twist(10, 0, 0.1)
            assert results.estimate.tracking or not number
            assert results.occupancy.cells.size and len(results.detections)
            assert results.free_space.ranges.size and results.view(results.fused_scan).any()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak / scan.size < BYTES_A_PIXEL


def test_a_ragged_outline_is_bridged_without_pairing_every_end_with_every_other():
    found = np.zeros((144, 8000), bool)
    found[50, ::2] = True
    tracemalloc.start()
    try:
        closed = bridged(found, np.ones_like(found), np.arange(144) * 0.17, 2 * np.pi / 8000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert closed[50].all() and peak < 4000**2 * 2


@pytest.mark.parametrize("count", [1, 2, 7, 1000])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_the_quick_median_is_numpys(count, dtype):
    values = np.random.default_rng(count).integers(100, 256, (count, 1)).astype(dtype)
    assert median(values) == np.median(values)
