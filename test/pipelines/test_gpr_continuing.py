"""A live mosaic started again: at the same site, at another, and with other settings."""

import dataclasses
import json
from contextlib import closing

import numpy as np
import pytest
from gpr_surveys import LIVE, events, feed, misses, road_with_points
from pydantic import create_model

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.median_filter import policy as median_policy
from radar_despeckle.gpr.settings import InspectionSettings, LiveSettings, SurveySettings
from radar_despeckle.gpr.simulator import Drive, Road, Target, record
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines import mosaic as mosaics
from radar_despeckle.pipelines._live import setup as live_setup
from radar_despeckle.pipelines.live_mosaic import LiveMosaic
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import build_mosaic

SHORT = road_with_points([(2, 0.3)], 4)
LANE = record(SHORT, Drive(((0, 0), (1, 4))))
COARSE = {**LIVE, "cell_size": 0.02}
OPEN = {**COARSE, "permittivity": 0.0}


def run(folder, stream, settings=COARSE, save_every=0):
    with closing(LiveMosaic(folder, LiveSettings(**settings))) as live:
        feed(live, stream, save_every)
        live.end_lane()
        live.write()
    return live.mosaic.folder


def site(permittivity, east, epoch):
    points = [Target("point", (s, 0.3), (s, 0.3), 0.2, strength=2.0) for s in (3, 5, 11)]
    crack = Target("crack", (8, -0.6), (8.1, 0.6), 0.1, 0.2, 0.6, 0.03)
    road = Road(15, targets=(*points, crack), permittivity=permittivity)
    road = dataclasses.replace(road, origin=road.origin + east)
    return road, events(record(road, Drive(((0, 0), (2, 15)))), 20, epoch)


@pytest.fixture(scope="module")
def sites():
    return site(4.0, 0, 1.8e9), site(9.0, 20_000, 1.8e9 + 2000)


def assert_maps(folder, road):
    with Mosaic(folder) as mosaic:
        assert mosaic.layout.ground.permittivity == pytest.approx(road.permittivity, rel=0.15)
        (crack,) = mosaic.cracks()
        assert abs(crack.position - road.outline(road.targets[-1]).mean()) < 0.1
        assert max(abs(swath.position - road.origin).max() for swath in mosaic.store.every()) < 20


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_another_site_gets_its_own_permittivity_and_each_is_found_again(tmp_path, sites):
    (first, at_first), (second, at_second) = sites
    assert run(tmp_path, at_first, OPEN) == tmp_path
    before = files(tmp_path)
    # Saves that come early must not have the ground judged from a few scans.
    assert run(tmp_path, at_second, OPEN, save_every=5) == tmp_path / "site_2"
    assert files(tmp_path) == before
    assert_maps(tmp_path, first)
    assert_maps(tmp_path / "site_2", second)
    assert run(tmp_path, at_second[:20], OPEN) == tmp_path / "site_2"
    assert run(tmp_path, at_first[:20], OPEN) == tmp_path
    assert not (tmp_path / "site_3").exists()


@pytest.mark.parametrize("gnss_on_the_way", [True, False])
def test_a_node_that_is_left_running_on_the_way_keeps_the_sites_apart(
    tmp_path, sites, gnss_on_the_way
):
    (first, at_first), (second, at_second) = sites
    start, end = ([e for e in s if isinstance(e[1], tuple)] for s in (at_first, at_second))
    way = np.linspace([start[-1][0], *start[-1][1]], [end[0][0], *end[0][1]], 900)[1:-1]
    fixes = [(time, tuple(place)) for time, *place in way.tolist() if gnss_on_the_way]
    run(tmp_path, [*at_first, *fixes, *at_second], OPEN)
    assert_maps(tmp_path, first)
    assert_maps(tmp_path / "site_2", second)


def test_wild_fixes_do_not_begin_a_site(tmp_path, sites):
    road, stream = sites[0][0], list(sites[0][1])
    fixes = [index for index, (_, what) in enumerate(stream) if isinstance(what, tuple)]
    for index in (fixes[0], fixes[17]):
        stream[index] = stream[index][0], (10.0, 10.0)
    assert run(tmp_path, stream, OPEN) == tmp_path
    assert_maps(tmp_path, road)


def test_a_given_permittivity_holds_as_far_as_the_map_does(tmp_path):
    run(tmp_path, events(LANE, 20))
    for moved, folder in (
        ({"origin": SHORT.origin + 20_000}, ""),
        ({"crs": "EPSG:32610"}, "site_2"),
    ):
        road = dataclasses.replace(SHORT, **moved)
        lane = record(road, Drive(((0, 0), (1, 4))))
        assert run(tmp_path, events(lane, 20)) == tmp_path / folder
        with Mosaic(tmp_path / folder) as mosaic:
            assert misses(mosaic, road).max() < 0.03


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    return run(tmp_path_factory.mktemp("begun"), events(LANE, 20))


def other_policy(path):
    path.write_bytes(
        median_policy.policy_bytes(np.full_like(median_policy.load_table(), 7), {}, "")
    )
    return str(path)


@pytest.mark.parametrize("name", LiveSettings.parameters())
def test_every_setting_binds(begun, tmp_path, name):
    value = LiveSettings(**COARSE).values()[name]
    changed = {
        "crs": {"crs": "EPSG:25832"},
        "median_policy": {"median_policy": other_policy(tmp_path / "policy")},
        "antenna_height": {"antenna_height": 0.1},
        "time_zero": {"time_zero": 1.0},
        "channel_right": {"channel_spacing": 0.0, name: " ".join(map(str, np.arange(22) / 10))},
        "channel_forward": {
            "channel_spacing": 0.0,
            "channel_right": " ".join(map(str, (np.arange(22) - 10.5) * 0.071)),
            name: "1 " * 22,
        },
    }.get(name)
    if not changed:
        step = 1 if isinstance(value, int) else 0.1
        changed = {name: not value if isinstance(value, bool) else value + step}
    with pytest.raises(RadarError, match=f"was begun with .*{name} = "):
        LiveMosaic(begun, LiveSettings(**COARSE | changed))


def test_a_survey_is_continued_by_its_own_radar_however_described(tmp_path):
    with Mosaic(tmp_path, create=True) as mosaic:
        settings = SurveySettings(**LiveSettings(**COARSE).only(SurveySettings))
        settings = settings.changed(scan_spacing=0.0, channel_spacing=0.0)
        build_mosaic([LANE.line], mosaic, settings)
        with pytest.raises(RadarError, match="already holds a mosaic"):
            build_mosaic([LANE.line], mosaic, settings.changed(gain=2.0))
    LiveMosaic(tmp_path, LiveSettings(**COARSE)).close()
    with pytest.raises(RadarError, match=r"scan_spacing = 0\.025, not 0\.05"):
        LiveMosaic(tmp_path, LiveSettings(**COARSE | {"scan_spacing": 0.05}))


def test_a_setting_of_a_later_release_has_its_default_and_binds(begun, monkeypatch):
    def with_new_setting(group):
        return create_model("Later", __base__=group, sharpen=(float, 0.0))

    later = with_new_setting(LiveSettings)
    monkeypatch.setattr(mosaics, "InspectionSettings", with_new_setting(InspectionSettings))
    monkeypatch.setattr(live_setup, "LiveSettings", later)
    with closing(LiveMosaic(begun, later(**COARSE))) as live:
        assert misses(live.mosaic, SHORT).max() < 0.03
    with pytest.raises(RadarError, match=r"sharpen = 0\.0, not 1\.0"):
        LiveMosaic(begun, later(**COARSE, sharpen=1.0))


def test_a_mosaic_keeps_its_policy_whatever_becomes_of_the_file(begun, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy, folder = tmp_path / "policy", tmp_path / "map"
    other_policy(policy)
    run(folder, events(LANE, 20), COARSE | {"median_policy": "policy"})
    report = json.loads((folder / "report.json").read_text())
    assert report["settings"]["median_policy"] == str(policy)
    window = Window.centred(complex(SHORT.place(2)), 0.02, 50, 50)
    with Mosaic(folder) as mosaic, Mosaic(begun) as bundled:
        drawn = mosaic.render(window)
        assert not np.array_equal(drawn, bundled.render(window))

    monkeypatch.chdir(folder)
    moved = policy.rename(tmp_path / "moved")
    with Mosaic(folder) as mosaic:
        np.testing.assert_array_equal(mosaic.render(window), drawn)
    LiveMosaic(folder, LiveSettings(**COARSE, median_policy=str(moved))).close()
    policy.write_bytes(median_policy.BUNDLED.read_bytes())
    with pytest.raises(RadarError, match="now holds another"):
        LiveMosaic(folder, LiveSettings(**COARSE, median_policy=str(policy)))
