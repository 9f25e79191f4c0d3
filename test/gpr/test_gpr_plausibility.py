"""Positions that make no physical sense are repaired or refused by name."""

from dataclasses import replace

import numpy as np
import pyproj
import pytest
from gpr_surveys import IMAGING, LIVE, events, feed, misses, road_with_points

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.line import Coordinates, Line
from radar_despeckle.gpr.positioning.jumps import JumpFilter, MapFix
from radar_despeckle.gpr.positioning.placement import place
from radar_despeckle.gpr.positioning.wheel import LiveWheel
from radar_despeckle.gpr.settings import LiveSettings, SurveySettings
from radar_despeckle.gpr.simulator import Array, Drive, GnssFaults, Road, record
from radar_despeckle.pipelines.live_mosaic import LiveMosaic
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import build_mosaic, temporary_mosaic

SCANS, STEP = 481, 0.025  # 12 m


def tabled(scan, position, step=STEP, **fields):
    position = np.asarray(position, complex)
    table = Coordinates(np.asarray(scan), position.real, position.imag, np.zeros(len(scan)))
    return Line(np.zeros((SCANS, 1, 256)), 0.08, step, coordinates=table, name="L7", **fields)


def straight(rows):
    scan = np.linspace(0, SCANS - 1, rows).astype(int)
    return scan, scan * STEP + 0j


def placed(line):
    placement = place([line], SurveySettings())
    return placement.routes[0], " ".join(placement.notes)


@pytest.mark.parametrize("typo", [48, -48, 48j, 10_000, 9e6j])
@pytest.mark.parametrize("step", [STEP, None])
@pytest.mark.parametrize("rows", [5, 13, SCANS])
def test_a_mistyped_row_is_left_out_by_name(rows, step, typo):
    for row in (0, 1, rows // 2, rows - 2, rows - 1):
        scan, position = straight(rows)
        position[row] += typo
        route, said = placed(tabled(scan, position, step))
        assert route.scan.tolist() == np.delete(scan, row).tolist() and route.joined.all()
        assert f"L7: the coordinates of scan {scan[row] + 1} contradict" in said


@pytest.mark.parametrize(
    ("rows", "typo"), [(3, 48), (3, 1), (5, 2j), (13, 0.25), (13, 1j), (SCANS, 0.25), (SCANS, 0.3j)]
)
def test_the_wheel_finds_a_small_slip_of_the_hand(rows, typo):
    scan, position = straight(rows)
    position[rows // 2] += typo
    assert placed(tabled(scan, position))[0].scan.tolist() == np.delete(scan, rows // 2).tolist()


def test_a_target_under_a_row_10_km_off_stays_in_its_place():
    road = road_with_points([(6, 0.0)], 12)
    line = record(road, Drive(((0, 0), (1, 12.01)))).line
    scan, position = straight(13)
    position += road.origin
    position[6] += 10_000j
    line = replace(line, coordinates=tabled(scan, position).coordinates)
    with temporary_mosaic([line], **IMAGING) as mosaic:
        assert misses(mosaic, road).max() < 0.03


def test_corners_stops_and_noise_are_no_faults():
    scan, along = straight(SCANS)
    corner = np.minimum(along.real, 6) + 1j * np.maximum(along.real - 6, 0)
    noisy = along + np.random.default_rng(0).normal(0, 0.03, (SCANS, 2)) @ [1, 1j]
    stop_and_go = np.cumsum(np.where(scan < 440, 0.0005, 0.3))
    for line in (
        tabled(scan, corner),
        tabled(scan[::240], corner[::240]),
        tabled(scan, noisy),
        tabled(scan, stop_and_go, None),
    ):
        route, said = placed(line)
        assert len(route.scan) == len(line.coordinates) and route.joined.all() and "L7:" not in said


def test_positions_held_between_fixes_do_not_stop_a_wheel():
    scan, position = straight(SCANS)
    route, said = placed(tabled(scan, position[scan // 40 * 40]))
    assert route.scan.tolist() == scan[::40].tolist() and not said


@pytest.mark.parametrize(
    ("leap", "kept", "word"), [(5, SCANS, "cut there"), (1e4, 300, "left out")]
)
def test_a_lasting_leap_is_never_painted_over(leap, kept, word):
    scan, position = straight(SCANS)
    position[300:] += leap
    route, said = placed(tabled(scan, position))
    assert len(route.scan) == kept and "scan 301" in said and word in said
    assert np.abs(np.diff(route.position))[route.joined[1:]].max() < 2 * STEP


@pytest.mark.parametrize(
    ("rows", "scale", "fields", "cause"),
    [
        (2, 9, {}, "108.0 m long, and its wheel 12.0 m"),
        (SCANS, 1 / 0.3048, {}, "39.4 m long, and its wheel 12.0 m"),
        (SCANS, 1e6, {}, "12,000,000.0 m long, and its wheel 12.0 m"),
        (13, 0.1, {}, "1.2 m long, and its wheel 12.0 m"),
        (4, 10, {}, "contradict its wheel"),
        (SCANS, 1e3, {"step": 25.0}, "farther apart than the radar sees"),
        (SCANS, 1e3, {"step": None}, "farther apart than the radar sees"),
        (SCANS, 100, {"step": None, "scan_rate": 100.0}, "over 150 m/s"),
        (SCANS, 1e-5, {"step": None}, "not degrees"),
    ],
)
def test_a_track_at_the_wrong_scale_is_refused_by_name(rows, scale, fields, cause):
    scan, position = straight(rows)
    with pytest.raises(RadarError, match=f"L7 is left out: .*{cause}"):
        temporary_mosaic([tabled(scan, position * scale, **fields)]).__enter__()


def test_a_refused_line_does_not_cost_the_others(tmp_path):
    good = record(Road(3.0), Drive(((0, 0), (1, 3))), Array(channels=1)).line
    bad = replace(good, name="bad", step=good.step / 10)
    with Mosaic(tmp_path, create=True) as mosaic:
        report = build_mosaic([good, bad], mosaic, SurveySettings(**IMAGING))
    assert report.scans_unplaced == pytest.approx(bad.scans, abs=1)
    assert report.notes[0].startswith("bad is left out: its positions make it 3.0 m long")


def moved(recording, fixes, metres):
    """With some of its fixes that far east, which is along the road."""
    log = recording.line.fixes
    longitude = log.longitude.copy()
    longitude[fixes] = pyproj.Geod(ellps="WGS84").fwd(
        longitude[fixes], log.latitude[fixes], np.full(len(fixes), 90), np.full(len(fixes), metres)
    )[0]
    return recording._replace(line=replace(recording.line, fixes=replace(log, longitude=longitude)))


@pytest.mark.parametrize(("rate", "speed"), [(1, 1), (1, 4), (1, 16), (5, 5), (10, 16)])
@pytest.mark.parametrize("off", [[], [0], [1], [6], [6, 7], [11]])
def test_a_fix_off_along_the_track_is_left_out(rate, speed, off):
    drive = Drive(((0, 0), (12 / rate, 12 / rate * speed)))
    recording = record(Road(), drive, Array(channels=1), GnssFaults(rate=rate))
    line = moved(recording, off, 0.25).line
    placement = place([line], SurveySettings())
    assert placement.routes[0].scan.tolist() == np.delete(line.fixes.scan, off).tolist()
    assert placement.rejected["against the wheel"] == len(off)


def test_such_a_fix_moves_no_target_in_files_or_live(tmp_path):
    road = road_with_points([(4, 0.2)], 8)
    recording = moved(record(road, Drive(((0, 0), (8, 8))), faults=GnssFaults(rate=1)), [4], 0.25)
    with temporary_mosaic([recording.line], **IMAGING) as mosaic:
        assert misses(mosaic, road).max() < 0.03
    live = LiveMosaic(tmp_path, LiveSettings(**LIVE))
    feed(live, events(recording, 4))
    live.end_lane()
    live.save()
    assert misses(live.mosaic, road).max() < 0.03
    assert "Fixes left out: 1 against the wheel." in live.report().sentences()
    live.close()


def test_live_fixes_outlast_lost_scans_and_a_standstill():
    wheel, good = LiveWheel(STEP, 0.08), []
    for tick in range(100):
        if tick < 50 and tick not in (20, 21):
            good += wheel.add_scans(tick / 10 + 0.05, 40)
        good += wheel.add_fix(MapFix(tick / 10, complex(min(tick, 49.5))))
    assert [fix.clock for fix in good] == [tick / 10 for tick in range(len(good))]
    assert len(good) > 80 and len(good + wheel.finish()) == 100


def test_live_fixes_that_outrun_any_vehicle_make_no_track():
    jumps = JumpFilter(0.08, 2)
    good = [kept for i in range(40) for kept in jumps.add(MapFix(i / 10, complex(1000 * i)))]
    assert not any(fix.joined for fix in good + jumps.finish())
