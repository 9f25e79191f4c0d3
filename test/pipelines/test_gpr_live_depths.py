"""What a live mosaic finds out about its antennas, and what it goes on with."""

import json
import sqlite3
from contextlib import closing

import pytest
from gpr_surveys import LIVE, events, feed, misses, road_with_points

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.folder import STORE_NAME
from radar_despeckle.gpr.settings import LiveSettings, SurveySettings
from radar_despeckle.gpr.simulator import Array, Drive, record
from radar_despeckle.pipelines.live_mosaic import LiveMosaic
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import build_mosaic

ROAD = road_with_points([(2, 0.3)], 4)
RAISED = record(ROAD, Drive(((0, 0), (1, 4))), Array(height=0.3))
COARSE = {**LIVE, "cell_size": 0.02}


def run(folder, **settings):
    with closing(LiveMosaic(folder, LiveSettings(**COARSE | settings))) as live:
        feed(live, events(RAISED, 20))
        live.end_lane()
        return " ".join(live.write())


def test_node_and_command_find_and_report_the_same(tmp_path):
    said = run(tmp_path / "live")
    with Mosaic(tmp_path / "files", create=True) as files, Mosaic(tmp_path / "live") as live:
        settings = SurveySettings(**LiveSettings(**COARSE).only(SurveySettings))
        report = build_mosaic([RAISED.line], files, settings)
        assert live.layout.ground == files.layout.ground
        assert live.layout.ground.antenna_height == pytest.approx(0.3, abs=0.005)
        assert misses(live, ROAD).max() < 0.03
    height, time_zero = report.imaging
    assert height in said and "from the surface echo" in height
    assert time_zero in said and time_zero in report.sentences()
    assert height in run(tmp_path / "live")
    with pytest.raises(RadarError, match=r"antenna_height = 0\.(3|29\d), not 0\.0"):
        run(tmp_path / "live", antenna_height=0.0)


def test_a_mosaic_of_version_2_goes_on_with_the_imaging_that_it_was_begun_with(tmp_path):
    assert "Antenna separation 0.0" in run(tmp_path, antenna_height=0.25, antenna_separation=0.0)
    with closing(sqlite3.connect(tmp_path / STORE_NAME)) as store, store:
        saved = json.loads(store.execute("SELECT json FROM description").fetchone()[0])
        saved["ground"] = dict(list(saved["ground"].items())[:5])
        del saved["settings"]["keep_lengthwise"]
        store.execute("UPDATE description SET json = ?", [json.dumps(saved)])
        store.execute("PRAGMA user_version = 2")
    said = run(tmp_path, antenna_separation=0.0)
    assert "Antennas 0.25 m above the ground (given)" in said
    assert "Antenna separation 0 m (assumed" in said
    assert "What runs along the track was removed with the background" in said
