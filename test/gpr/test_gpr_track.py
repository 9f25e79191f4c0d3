import dataclasses

import numpy as np
import pytest

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.line import Fixes
from radar_despeckle.gpr.positioning.gnss import Projection
from radar_despeckle.gpr.positioning.jumps import JumpFilter, MapFix
from radar_despeckle.gpr.positioning.placement import place
from radar_despeckle.gpr.positioning.track import NOWHERE, Track
from radar_despeckle.gpr.settings import SurveySettings
from radar_despeckle.gpr.simulator import Array, Drive, GnssFaults, Road, record

CRUISE = ((0, 0), (6, 100))
STOP_AND_BACK_UP = ((0, 0), (1, 1), (5, 25), (8, 25), (13, 15), (14, 15), (20, 50))


def drive(waypoints=CRUISE, road=None, scan_rate=None, **faults):
    road = road or Road(bend_radius=80, heading=2.0)
    return record(
        road, Drive(waypoints, scan_rate=scan_rate), Array(channels=1), GnssFaults(**faults)
    )


def follow(recording, line=None, **settings):
    """Each scan's pose, and how far off that puts the end of a 1.5 m array: NaN if not placed."""
    line = line or recording.line
    (route,) = place([line], SurveySettings(**settings)).routes
    jumps, track = JumpFilter(0.08, 2, route.period, line.step), Track()
    for fix in route.fixes():
        track.add(jumps.add(fix))
    track.add(jumps.finish())
    track.finish()
    poses = track.poses(np.arange(line.scans, dtype=float))
    turned = np.exp(1j * poses["heading"]) - np.exp(1j * recording.heading)
    error = np.abs(poses["position"] - recording.position + 0.75j * turned)
    return poses, np.where(poses["run"] == NOWHERE, np.nan, error)


def with_fixes(line, **changes):
    return dataclasses.replace(line, fixes=dataclasses.replace(line.fixes, **changes))


@pytest.mark.parametrize(
    ("waypoints", "faults"),
    [
        (CRUISE, {"jumps": 0.03}),
        (((0, 100), (6, 0)), {}),
        (((0, 0), (20, 20)), {"jumps": 0.03}),
        (((0, 0), (20, 200)), {"rate": 1.0}),
        (((0, 0), (3, 50)), {"rate": 100.0, "jumps": 0.01}),
    ],
)
def test_the_track_is_within_centimetres_at_any_speed_and_rate(waypoints, faults):
    _, error = follow(drive(waypoints, **faults))
    assert np.isnan(error).mean() < 0.1
    assert np.nanmax(error) < 0.06 and np.sqrt(np.nanmean(error**2)) < 0.02


@pytest.mark.parametrize("scan_rate", [None, 200.0])
def test_a_vehicle_that_stops_and_backs_up_still_faces_forward(scan_rate):
    recording = drive(STOP_AND_BACK_UP, Road(bend_radius=-25), scan_rate)
    poses, error = follow(recording)
    assert error.max() < 0.07
    assert poses["reversing"][(recording.scan_times > 9) & (recording.scan_times < 12)].all()
    assert not poses["reversing"][(recording.scan_times < 8) | (recording.scan_times > 15)].any()
    assert poses["distance"][-1] == pytest.approx(70, abs=0.5)


@pytest.mark.parametrize("fault", ["outages", "floating"])
def test_scans_without_a_good_fix_are_not_placed(fault):
    recording = drive(**{fault: ((2.05, 3.05),)})
    _, error = follow(recording)
    times = recording.scan_times
    assert np.isnan(error[(times > 2.01) & (times < 3.09)]).all()
    assert error[(times < 1.99) | (times > 3.11)].max() < 0.06


@pytest.mark.parametrize("shifted", [slice(0, 1), slice(0, 3), slice(20, 45), slice(-2, None)])
def test_fixes_that_jump_aside_move_no_scan(shifted):
    recording = drive()
    latitude = recording.line.fixes.latitude.copy()
    latitude[shifted] += 0.6 / 111_000
    _, error = follow(recording, with_fixes(recording.line, latitude=latitude))
    assert np.nanmax(error) < 0.06
    assert np.isnan(error).mean() <= (len(latitude[shifted]) + 1.1) / 60


def test_a_jump_that_never_comes_back_splits_the_track():
    jumps, good = JumpFilter(0.08, 2), []
    for index in range(100):
        good += jumps.add(MapFix(index / 10, complex(index, 2 * (index >= 30))))
    good += jumps.finish()
    assert len(good) == 100 and [i for i, fix in enumerate(good) if not fix.joined] == [0, 30]


def test_latency_is_taken_out():
    recording = drive(latency=0.12)
    assert np.nanmedian(follow(recording)[1]) == pytest.approx(2.0, abs=0.05)
    assert np.nanmax(follow(recording, gnss_latency=0.12)[1]) < 0.05
    untimed = with_fixes(recording.line, time=recording.line.fixes.time * np.nan)
    with pytest.raises(RadarError, match="needs the fixes' times"):
        follow(recording, untimed, gnss_latency=0.12)


def test_gnss_that_runs_on_while_the_radar_is_paused():
    whole = drive()
    kept = np.r_[0:1334, 2000 : whole.line.scans]
    scan = np.searchsorted(kept, whole.line.fixes.scan, side="right") - 1
    line = dataclasses.replace(
        with_fixes(whole.line, scan=scan), traces=np.zeros((len(kept), 1, 256))
    )
    paused = whole._replace(line=line, position=whole.position[kept], heading=whole.heading[kept])
    _, error = follow(paused)
    assert np.nanmax(error) < 0.1 and np.isnan(error).mean() < 0.03


@pytest.mark.parametrize("crs", ["EPSG:32719", "EPSG:32610"])
def test_western_and_southern_surveys_get_their_own_zone(crs):
    recording = drive(road=Road(crs=crs))
    assert place([recording.line], SurveySettings()).crs == crs
    assert follow(recording)[1].max() < 0.06


@pytest.mark.parametrize(
    ("crs", "cause"),
    [
        ("EPSG:4326", "not a projection in metres"),
        ("EPSG:2263", "not a projection in metres"),
        ("EPSG:3857", "does not keep distances"),
        ("EPSG:32650", "does not keep distances"),
        ("nonsense", "no such coordinate system"),
    ],
)
def test_a_map_that_would_distort_is_refused(crs, cause):
    with pytest.raises(RadarError, match=cause):
        Projection(crs, 48.0, 9.0)


def test_two_fixes_place_the_scans_between_them():
    recording = drive(((0, 0), (1, 10)), Road())
    sparse = Fixes(**{name: values[[1, 9]] for name, values in vars(recording.line.fixes).items()})
    _, error = follow(recording, dataclasses.replace(recording.line, fixes=sparse))
    assert error[40:360].max() < 0.04 and np.isnan(error[:39]).all() and np.isnan(error[362:]).all()


def test_a_lane_back_the_other_way_does_not_cost_the_ends_of_this_one():
    there = [MapFix(i / 10, complex(1.6 * i, 0), accuracy=0.02) for i in range(19)]
    back = [MapFix(2.8 + i / 10, complex(28.8 - 1.6 * i, 1.2), accuracy=0.02) for i in range(19)]
    jumps = JumpFilter(0.08, 2)
    good = [kept for fix in there + back for kept in jumps.add(fix)] + jumps.finish()
    assert len(good) == 38 and [i for i, fix in enumerate(good) if not fix.joined] == [0, 19]
