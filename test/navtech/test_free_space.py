from dataclasses import replace

import numpy as np
import pytest
from layouts import REFLECTOR, SETTINGS, scan_in
from painted import line, painted

from radar_despeckle import Detector, RadarError
from radar_despeckle.navtech.stages.free_space import FreeSpace


def angles(seen):
    return seen.angle_min + np.arange(len(seen.ranges)) * seen.angle_increment


def ends(seen):
    hit = np.isfinite(seen.ranges)
    return seen.ranges[hit] * np.exp(1j * angles(seen)[hit])


def test_each_beam_ends_at_its_first_obstacle():
    seen = FreeSpace()(painted((line(-9 + 20j, 9 + 20j), 90), (3 + 10j, 30), (-3 + 0.3j, 80)))
    near = seen.ranges < 15
    assert (
        abs(ends(seen._replace(ranges=np.where(near, seen.ranges, np.inf))) - 3 - 10j).max() < 0.3
    )
    assert (near.sum(), seen.intensities[near].max()) == (3, pytest.approx(50))
    assert np.isfinite(seen.ranges[abs(angles(seen) - np.pi / 2) < 0.4]).all()
    assert np.isposinf(seen.ranges[abs(angles(seen) - np.pi / 2) > 0.5]).all()
    assert seen.ranges.dtype == seen.intensities.dtype == np.float32
    assert seen[2:] == pytest.approx((np.pi / 400 - np.pi, np.pi / 200, 0, 100, 0.25), abs=1e-3)


def test_a_streak_is_no_obstacle():
    scan = painted((30 + 0.1j, 60))
    scan[:, 100:103] = np.linspace(110, 40, 576)[:, None]
    assert abs(ends(FreeSpace()(scan)) - 30).max() < 1


@pytest.mark.parametrize("layout", SETTINGS)
def test_every_sensor_has_the_reflector_in_its_place(layout):
    seen = FreeSpace(**SETTINGS[layout], despeckled=False)(scan_in(layout))
    strongest = seen.intensities.argmax()
    place = seen.ranges[strongest] * np.exp(1j * angles(seen)[strongest])
    assert abs(place - complex(*REFLECTOR)) < 0.7
    assert not np.isnan(seen.ranges).any()


def test_deskewing_opens_no_beam_through_a_wall():
    scan, twist = (
        painted((line(-15 + 3j, 15 + 3j), 60), (line(-15 - 3j, 15 - 3j), 60)),
        (20, 0, 0.2),
    )
    seen, points = FreeSpace()(scan, twist), Detector()(scan, twist)
    assert np.isfinite(seen.ranges[abs(np.sin(angles(seen))) > 0.4]).all()
    assert abs(ends(seen)[:, None] - points[:, :2] @ (1, 1j)).min(1).max() < 0.25


def test_what_was_not_measured_is_nan():
    stage = FreeSpace()
    scan = stage.sensor.unpack(painted((30 + 0j, 60)))
    dropped = replace(scan, valid=np.arange(400) != 100)
    assert np.flatnonzero(np.isnan(stage.process(dropped).ranges)).tolist() == [99]
    half = {name: getattr(scan, name)[..., :200] for name in ("counts", "bearings", "valid")}
    seen = stage.process(replace(scan, **half, evenly_spaced=False))
    assert np.isnan(seen.ranges[202:-2]).all()
    assert not np.isnan(seen.ranges[:200]).any()
    assert np.isnan(stage(np.zeros((576, 400), np.uint8)).ranges).all()


def test_the_range_limits_are_the_detectors():
    stage = FreeSpace(min_detection_range=10.0, max_detection_range=40.0)
    seen = stage(painted((np.array([5j, 20j, -50j]), 60)))
    assert (seen.range_min, seen.range_max) == (10, 40)
    assert abs(ends(seen) - 20j).max() < 0.6


def test_bad_input_is_refused():
    with pytest.raises(RadarError, match="no polar geometry"):
        FreeSpace("image")(painted((30 + 0j, 60)))
    with pytest.raises(RadarError, match="velocity"):
        FreeSpace()(painted((30 + 0j, 60)), (np.nan, 0, 0))
