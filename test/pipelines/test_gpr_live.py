import numpy as np
import pytest
from gpr_surveys import IMAGING, LIVE, events, feed, misses, road_with_points, spots

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr import lane
from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.gpr.simulator import Drive, record
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines import live_mosaic
from radar_despeckle.pipelines.live_mosaic import LiveMosaic
from radar_despeckle.pipelines.survey import temporary_mosaic

ROAD = road_with_points([(4, 0.4), (9.7, -0.3), (10.4, 0.5), (16, 0.0)], 20, bend_radius=50)
STOP_AND_GO = ((0, 0), (3, 10), (4, 10), (7, 20))
CRUISE = record(ROAD, Drive(((0, 0), (3, 20))))


@pytest.fixture
def start(tmp_path):
    started = []

    def start(folder="mosaic", **settings):
        started.append(LiveMosaic(tmp_path / folder, LiveSettings(**{**LIVE, **settings})))
        return started[-1]

    yield start
    for live in started:
        live.close()


def finished(live):
    live.end_lane()
    live.save()
    return live.mosaic


@pytest.mark.parametrize(
    ("waypoints", "scan_rate", "stack", "within"),
    [
        (((0, 0), (3, 20)), None, 40, 0.009),
        (STOP_AND_GO, None, 1, 0.009),
        (STOP_AND_GO, 400.0, 1, 0.009),
        (STOP_AND_GO, 400.0, 25, 0.009),
        # A message that spans a stop is laid out by GNSS distance, which creeps while standing.
        (STOP_AND_GO, None, 40, 0.02),
    ],
)
def test_live_and_recorded_agree(start, waypoints, scan_rate, stack, within):
    recording = record(ROAD, Drive(waypoints, scan_rate=scan_rate))
    live = start(scan_spacing=0.0 if scan_rate else 0.025)
    feed(live, events(recording, stack), save_every=2000 // stack)
    with temporary_mosaic([recording.line], **IMAGING) as recorded:
        assert misses(finished(live), ROAD).max() < 0.03
        for target in ROAD.targets:
            place = ROAD.place(*target.start)
            assert spots(live.mosaic, place) == pytest.approx(spots(recorded, place), abs=within)


def test_saving_on_the_way_and_late_fixes_change_nothing(start):
    plain, busy, stream = start("plain"), start("busy"), events(CRUISE, 10)
    feed(plain, stream)
    late = sorted(stream, key=lambda event: event[0] + 0.7 * isinstance(event[1], tuple))
    feed(busy, late, save_every=30)
    window = Window.centred(complex(ROAD.place(10)), 0.03, 300, 800)
    np.testing.assert_allclose(
        finished(busy).render(window), finished(plain).render(window), atol=1e-6
    )


def test_a_save_holds_every_scan_up_to_the_last_fix(start):
    live = start()
    feed(live, [event for event in events(CRUISE, 10) if event[0] < 1.8e9 + 1.81])
    assert live.save() and not live.save()
    assert abs(live.site.position - ROAD.place(12.0)) < 0.3


def test_a_lost_message_leaves_a_gap_that_is_counted(start):
    live = start()
    feed(
        live,
        [e for e in events(CRUISE, 40) if isinstance(e[1], tuple) or not 1.9 < e[0] - 1.8e9 < 2.0],
    )
    mosaic = finished(live)
    assert live.report().gaps == 1
    assert np.isnan(mosaic.render(Window.centred(complex(ROAD.place(12.5)), 0.01, 9, 9))).all()
    assert misses(mosaic, ROAD).max() < 0.03


def test_a_looping_bag_maps_the_same_road_again(start):
    live = start()
    feed(live, events(CRUISE, 20) * 2)
    assert misses(finished(live), ROAD).max() < 0.03
    assert live.report().scans_placed > 1.95 * CRUISE.line.scans


def test_scans_with_no_fixes_are_counted_and_do_not_pile_up(start, monkeypatch):
    for module in (lane, live_mosaic):
        monkeypatch.setattr(module, "MAX_WAITING_BYTES", 100 * 22 * 256 * 2)
    live = start()
    for time, latitude in ((1.0, np.nan), (1.1, 0.0), (1.2, 91.0)):
        live.add_fix(time, latitude, 0.0, 0.02)
    feed(live, [event for event in events(CRUISE, 20) if not isinstance(event[1], tuple)])
    assert live.waiting <= 100
    assert not finished(live).begun
    assert live.report().scans_unplaced == CRUISE.line.scans
    assert live.report().rejected_fixes["no fix"] == 3


def test_a_mosaic_is_continued_only_with_the_same_depths(start):
    first = start()
    feed(first, events(CRUISE, 20)[:40])
    first.write()
    first.close()
    with pytest.raises(RadarError, match=r"begun with permittivity = 6\.0, not 9\.0"):
        start(permittivity=9.0)
    second = start(permittivity=0.0)
    feed(second, events(CRUISE, 20)[40:])
    assert misses(finished(second), ROAD).max() < 0.03
    assert "Placed" in " ".join(second.report().earlier_runs[0])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"channels": 0}, "channels must be set"),
        ({"sample_interval": 0.0}, "sample_interval must be set"),
        ({"channel_spacing": 0.0}, "same offset"),
        ({"channel_right": "0 1"}, "must be 22 numbers"),
        ({"crs": "EPSG:4326"}, "not a projection"),
    ],
)
def test_unusable_geometry_is_refused_before_anything_is_written(start, tmp_path, settings, cause):
    with pytest.raises(RadarError, match=cause):
        start(**settings)
    assert not any(tmp_path.iterdir())
