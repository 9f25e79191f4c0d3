"""A live mosaic on a disk that stays full: what it keeps, what it loses, and what it says."""

from contextlib import closing

import numpy as np
import pytest
from gpr_surveys import LIVE, events, feed, road_with_points, spots

from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.gpr.simulator import Drive, record
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines import live_mosaic
from radar_despeckle.pipelines._live import open_site
from radar_despeckle.pipelines.live_mosaic import LiveMosaic

LIMIT = 2**20  # two swaths of 384 scans
ROAD = road_with_points([(4, 0.3), (15, 0.3), (75, 0.3)], 80)
STREAM = events(record(ROAD, Drive(((0, 0), (8, 80)))), 20)


@pytest.fixture
def live(tmp_path, monkeypatch):
    for module in (open_site, live_mosaic):
        monkeypatch.setattr(module, "MAX_UNSAVED_BYTES", LIMIT)
    with closing(LiveMosaic(tmp_path, LiveSettings(**LIVE, cell_size=0.02))) as live:
        yield live


def during(first, last):
    return [event for event in STREAM if first <= event[0] - 1.8e9 < last]


def set_room(live, pages):
    """SQLite then fails as it does on a full disk."""
    live.mosaic.store._db.execute(f"PRAGMA max_page_count = {pages}")


def test_lanes_are_kept_up_to_a_limit_and_the_rest_are_counted(live):
    feed(live, during(-1, 0.8))
    live.save()
    set_room(live, 1)
    for second in np.arange(0.8, 6.5):
        feed(live, during(second, second + 1))
        with pytest.raises(OSError, match="No space left"):
            live.save()
        assert sum(swath.values.nbytes for swath in live.site.unsaved) <= LIMIT
    set_room(live, 10**6)
    feed(live, during(second + 1, 9))
    live.end_lane()
    said, lost = live.write(), live.report().scans_lost

    assert lost >= 384 and f"Scans lost while the mosaic could not be saved: {lost:,}." in said
    along = Window.centred(complex(ROAD.place(40)), 0.025, 1, 3160)
    assert np.isnan(live.mosaic.render(along, range(1))).sum() == pytest.approx(lost, abs=3)
    assert all(len(spots(live.mosaic, ROAD.place(*target.start))) == 1 for target in ROAD.targets)


def test_scans_for_a_next_lane_do_not_pile_up(live):
    feed(live, during(-1, 0.8))
    live.save()
    set_room(live, 1)
    feed(live, during(0.8, 2))
    live.end_lane()
    with pytest.raises(OSError, match="No space left"):
        feed(live, during(2, 4))
    feed(live, during(4, 7))
    assert 0 < live.waiting <= LIMIT / (22 * 256 * 2) and live.report().scans_lost > 1500

    set_room(live, 10**6)
    live.save()
    feed(live, during(7, 9))
    live.end_lane()
    live.write()
    assert all(len(spots(live.mosaic, ROAD.place(*target.start))) == 1 for target in ROAD.targets)
