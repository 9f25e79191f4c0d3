import dataclasses
import sqlite3

import numpy as np
import pytest
import rasterio
from gpr_surveys import IMAGING, misses, road_with_points, spots

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import list_lines, read_line
from radar_despeckle.formats.maps.folder import STORE_NAME
from radar_despeckle.gpr.line import Coordinates
from radar_despeckle.gpr.mapping.gridding import render
from radar_despeckle.gpr.median_filter import LearnedMedian
from radar_despeckle.gpr.settings import SurveySettings
from radar_despeckle.gpr.simulator import Array, Drive, GnssFaults, Layer, Road, record, survey
from radar_despeckle.gpr.swath import Swath, Window
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import build_mosaic, temporary_mosaic, write_mosaic


def straight(values, north=0.0, heading=0.0):
    """Scans 0.1 m apart and columns 0.25 m apart, from east 0."""
    scans, columns = values.shape
    position = 1j * north + 0.1 * np.arange(scans) * np.exp(1j * heading)
    return Swath(
        position, np.full(scans, heading), values[..., None].astype("f4"), 0.25, columns / 8
    )


@pytest.mark.parametrize("heading", [0, np.pi / 2, np.pi, 0.7, -2.0])
def test_resampling_is_bilinear_with_no_data_outside(heading):
    scan, column = np.indices((21, 5))
    window = Window.centred(0.0013 + 0.0021j, 0.01, 500, 500)
    image = render([straight(scan * column + scan, heading=heading)], window, range(1))[0]
    seen = window.to_map(*np.indices(image.shape)) * np.exp(-1j * heading)
    scan, column = seen.real / 0.1, 2 - seen.imag / 0.25
    inside = (scan > 0) & (scan < 20) & (np.abs(column - 2) < 2.5)
    assert np.array_equal(~np.isnan(image), inside)
    np.testing.assert_allclose(image[inside], (scan * column.clip(0, 4) + scan)[inside], atol=1e-3)


def test_an_overlap_fades_from_one_lane_to_the_other():
    lanes = [straight(np.full((9, 4), 1.0), north=0.3), straight(np.full((9, 4), 3.0), north=-0.3)]
    across = render(lanes, Window(0.4 + 0.4j, 0.01, 80, 1), range(1))[0, :, 0]
    assert across == pytest.approx(np.interp(np.arange(80) + 0.5, [20, 60], [1, 3]), abs=1e-4)


def test_lanes_both_ways_round_a_bend_put_each_target_once_and_within_3_cm():
    # The lanes overlap from 0.47 to 0.78 m either side of the centre line.
    offsets = [-1.7, -0.62, 0.0, 0.55, 0.7, 1.3, -0.7, 0.62]
    places = [(4 + 2.03 * i, offsets[i % 8]) for i in range(16)]
    road = road_with_points(places, 40, bend_radius=60, heading=0.9, seed=3)
    lanes = [r.line for r in survey(road, 3, faults=GnssFaults(noise=0.01, jumps=0.04))]
    with temporary_mosaic(lanes[:1], **IMAGING) as mosaic:
        assert not spots(mosaic, road.place(*places[5]))
    with temporary_mosaic(lanes, **IMAGING) as mosaic:
        assert misses(mosaic, road).max() < 0.03


@pytest.mark.parametrize("scan_rate", [None, 300.0])
def test_stopping_and_backing_over_a_target_does_not_double_it(scan_rate):
    road = road_with_points([(3, 0.4), (6, -0.3), (10, 0.5)], 12, bend_radius=-30)
    waypoints = ((0, 0), (2.5, 8), (3.5, 8), (6, 4), (6.5, 4), (9, 12))
    line = record(road, Drive(waypoints, scan_rate=scan_rate)).line
    with temporary_mosaic([line], **IMAGING) as mosaic:
        assert misses(mosaic, road).max() < 0.03


def test_lever_arm_latency_and_staggered_rows():
    road = road_with_points([(8, 0.3), (11, 0.9), (14, -0.25)], 22, bend_radius=40)
    array = Array(forward=(2.58,) * 5 + (0.044, 0.15) * 6 + (2.58,) * 5)
    drive = Drive(((0, 0), (4, 22)), lever=(0.3, -1.5))
    line = record(road, drive, array, GnssFaults(latency=0.08)).line
    mount = {"lever_right": 0.3, "lever_forward": -1.5, "gnss_latency": 0.08}
    with temporary_mosaic([line], **IMAGING, **mount) as mosaic:
        assert misses(mosaic, road).max() < 0.03
    mirrored = dataclasses.replace(line, channel_offsets=-line.channel_offsets)
    with temporary_mosaic(
        [mirrored], **IMAGING, **mount, flip_across=True, flip_along=True
    ) as mosaic:
        assert misses(mosaic, road).max() < 0.03


def test_an_outage_and_a_dead_channel_are_reported(tmp_path):
    road = road_with_points([(3, 0.0)], 20)
    line = record(road, Drive(((0, 0), (4, 20))), faults=GnssFaults(outages=((1.55, 2.45),))).line
    traces = line.traces[:]
    traces[:, 3] = 0
    with Mosaic(tmp_path, create=True) as mosaic:
        report = build_mosaic(
            [dataclasses.replace(line, traces=traces)], mosaic, SurveySettings(**IMAGING)
        )
        assert report.scans_unplaced == pytest.approx(200, abs=2)
        assert report.scans_placed + report.scans_unplaced == line.scans
        assert report.dead_channels == [4]
        row = mosaic.render(Window(road.origin, 0.1, 1, 200), range(1))[0, 0]
        assert np.isnan(row[76:124]).all() and not np.isnan(row[np.r_[1:74, 126:199]]).any()


def test_single_lines_without_gnss_lie_side_by_side():
    road = road_with_points([(1.0, -0.1)], 3)
    lines = []
    for index in range(5):
        waypoints = ((0, 2.975), (1, -0.015)) if index % 2 else ((0, 0), (1, 2.99))
        line = record(road, Drive(waypoints, -0.05 * index), Array(channels=1)).line
        lines.append(dataclasses.replace(line, fixes=None))
    with pytest.raises(RadarError, match="give line_spacing"), temporary_mosaic(lines, **IMAGING):
        pass
    with temporary_mosaic(lines, **IMAGING, line_spacing=0.05, zigzag="yes") as mosaic:
        assert mosaic.layout.crs == ""
        assert spots(mosaic, 1.5, reach=1.4) == pytest.approx([1 + 0.1j], abs=0.03)


def test_coordinates_in_the_wrong_unit_are_refused():
    line = record(road_with_points([], 3), Drive(((0, 0), (1, 3))), Array(channels=1)).line
    table = Coordinates(np.array([0, 119]), np.array([0, 3000.0]), np.zeros(2), np.zeros(2))
    lines = [dataclasses.replace(line, coordinates=table)]
    with pytest.raises(RadarError, match="check their units"), temporary_mosaic(lines):
        pass


@pytest.mark.parametrize("median_filter", [False, True])
def test_tiles_join_without_a_seam(tmp_path, median_filter):
    """Cells as coarse as the scans make grain, which gives the filter something to do."""
    road = road_with_points([(3, 0.0)], 30, heading=0.8)
    settings = SurveySettings(**IMAGING, cell_size=0.04, median_filter=median_filter)
    with Mosaic(tmp_path, create=True) as mosaic:
        write_mosaic(mosaic, build_mosaic([survey(road, 1)[0].line], mosaic, settings))
        assert len(mosaic.tiles()) >= 3
    with rasterio.open(tmp_path / "mosaic.vrt") as joined, Mosaic(tmp_path) as mosaic:
        window = Window(complex(joined.bounds.left, joined.bounds.top), 0.04, *joined.shape)
        tiled, raw = joined.read(5), render(mosaic.store.every(), window, range(4, 5))[0]
    expected = LearnedMedian()(raw) if median_filter else raw
    assert ((expected != raw)[~np.isnan(raw)].mean() > 0.1) == median_filter
    np.testing.assert_allclose(tiled, expected, rtol=0.005)  # tiles are rounded


def test_a_flat_layer_shows_no_stripes_between_the_channels():
    road = Road(8.0, layers=(Layer(0.125, 0.3, undulation=0.0),), stones=0.0)
    with temporary_mosaic([survey(road, 1)[0].line], **IMAGING, background_scans=0) as mosaic:
        across = mosaic.render(Window.centred(complex(road.place(4)), 0.009, 100, 1))[2]
    assert np.ptp(across) < 0.05 * across.mean()


def test_a_store_that_cannot_be_used_is_named(tmp_path):
    with Mosaic(tmp_path, create=True), pytest.raises(RadarError, match="another program"):
        Mosaic(tmp_path)
    database = sqlite3.connect(tmp_path / STORE_NAME)
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(RadarError, match="later release"):
        Mosaic(tmp_path)
    (tmp_path / STORE_NAME).write_bytes(b"something else" * 99)
    with pytest.raises(RadarError, match="not a database"):
        Mosaic(tmp_path)


@pytest.fixture(scope="module")
def flagogna(real_data):
    return [read_line(path) for path in list_lines(real_data / "gpr/flagogna")]


def test_flagogna_bedding_is_continuous_across_its_lines(flagogna):
    def neighbours_agree(**settings):
        settings["median_filter"] = False  # which would make any neighbours agree
        with temporary_mosaic(flagogna, permittivity=9.0, max_depth=6.0, **settings) as mosaic:
            # One row on each line, from 2 to 5 m down.
            cube = mosaic.render(Window(2 + 25.875j, 0.25, 104, 176), range(5, 13))
        lines = (cube - cube.mean(axis=2, keepdims=True)).transpose(1, 0, 2).reshape(104, -1)
        return np.diag(np.corrcoef(lines), 1)

    agreement = neighbours_agree()
    assert np.median(agreement) > 0.7 and agreement.min() > 0.3
    assert np.median(neighbours_agree(zigzag="no")) < 0.2


def test_flagogna_by_its_poor_gnss_stays_on_site_and_says_so(flagogna, tmp_path):
    with Mosaic(tmp_path, create=True) as mosaic:
        settings = SurveySettings(positions="gnss", permittivity=9.0, max_depth=4.0)
        text = " ".join(build_mosaic(flagogna, mosaic, settings).sentences())
        swaths = [swath.position for swath in mosaic.store.every()]
    places = np.concatenate(swaths)
    centre = complex(np.median(places.real), np.median(places.imag))
    assert np.abs(places - centre).max() < 60  # the site is 50 by 26 m, and its fixes reach 103 m
    assert max(np.abs(np.diff(swath)).max() for swath in swaths) < 1.1
    assert "cannot be trusted to better than about 3 m" in text
    assert "corrupt" in text and "XLINE054 has no usable positions" in text
