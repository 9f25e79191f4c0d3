import json
from dataclasses import replace

import numpy as np
import pyproj
import pytest
from click.testing import CliRunner

from radar_despeckle.cli import main
from radar_despeckle.evaluation.gpr.crack_scores import CrackScore, crack_scores, with_shallow_pipes
from radar_despeckle.evaluation.gpr.roads import roads
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.formats.maps.geojson import write_cracks
from radar_despeckle.gpr.cracks.finder import Crack, CrackFinder
from radar_despeckle.gpr.imaging.imager import Ground
from radar_despeckle.gpr.mapping.report import Report
from radar_despeckle.gpr.median_filter import LearnedMedian
from radar_despeckle.gpr.settings import CrackSettings
from radar_despeckle.gpr.simulator import Array, Layer, Road, Target, survey
from radar_despeckle.gpr.swath import Swath, Window
from radar_despeckle.pipelines.survey import temporary_mosaic, write_mosaic

GROUND = Ground(6.0, "given", 1200.0, 0.8, 16)
TILE = Window(0j, 0.009, 512, 512)
CENTRE = complex(TILE.to_map(256, 256))


def lane(heading, column_step=0.036):
    position = CENTRE + np.arange(-4, 4, 0.025) * np.exp(1j * heading)
    return Swath(position, np.full(len(position), heading), np.zeros((0, 22, 0)), column_step, 1.5)


def cracks_in_drawing(direction, swaths, depths=slice(3, 8), settings=None, length=2.0):
    """A straight line through the tile's centre, drawn into clutter at those slices."""
    finder = CrackFinder(GROUND, TILE.cell, settings)
    window = TILE.grown(finder.margin)
    place = (window.to_map(*np.indices((window.rows, window.columns))) - CENTRE) * np.exp(
        -1j * direction
    )
    slices = np.random.default_rng(0).rayleigh(0.1, (16, *place.shape)).astype(np.float32)
    slices[depths] += np.exp(-((place.imag / 0.025) ** 2)) * (np.abs(place.real) < length / 2)
    return finder.cracks(finder.points(slices, window, swaths, TILE))


@pytest.mark.parametrize("heading", [0, 0.7, np.pi / 2, -2.5])
@pytest.mark.parametrize("slant", [0, 0.4])
def test_a_crack_is_measured_whichever_way_the_road_runs(heading, slant):
    (crack,) = cracks_in_drawing(
        heading + np.pi / 2 + slant, [lane(heading), lane(heading + np.pi)]
    )
    assert abs(crack.position - CENTRE) < 0.03
    assert crack.length == pytest.approx(2, abs=0.12)
    assert (crack.depth, crack.bottom) == pytest.approx((0.15, 0.4), abs=0.04)
    assert crack.confidence > 0.9


def test_across_means_across_any_lane_that_was_driven_there():
    assert not cracks_in_drawing(0.7, [lane(0.7)])
    assert len(cracks_in_drawing(0.7, [lane(0.7), lane(0.7 + np.pi / 2)])) == 1


def test_a_line_at_one_depth_is_a_pipe():
    assert not cracks_in_drawing(np.pi / 2, [lane(0)], slice(3, 5))
    (doubted,) = cracks_in_drawing(
        np.pi / 2, [lane(0)], slice(3, 5), CrackSettings(min_crack_confidence=0.0)
    )
    assert doubted.confidence < 0.1


def test_short_cracks_are_a_setting():
    assert len(cracks_in_drawing(np.pi / 2, [lane(0)], length=0.8)) == 1
    longer = CrackSettings(min_crack_length=1.0)
    assert not cracks_in_drawing(np.pi / 2, [lane(0)], settings=longer, length=0.8)


def test_lines_far_apart_give_no_cracks_since_any_stone_would_be_drawn_as_one():
    assert not cracks_in_drawing(np.pi / 2, [lane(0, column_step=0.4)])
    assert "0.15 m apart" in CrackFinder(GROUND, 0.009).obstacle([lane(0, column_step=0.4)])


def test_slices_too_coarse_for_cracks_say_so():
    assert not CrackFinder(GROUND, 0.009).obstacle()
    assert "resolves 0.61 m" in CrackFinder(replace(GROUND, frequency=100.0), 0.009).obstacle()
    assert "at least 4 slices" in CrackFinder(replace(GROUND, slices=5), 0.009).obstacle()


def test_a_road_of_pipes_joints_and_layer_changes_has_no_cracks():
    targets = (
        Target("joint", (0, 0.3), (12, 0.4), 0.02, 0.08, 0.8),
        Target("pipe", (2, -2.5), (2, 2.5), 0.12, 0, 1.5),
        Target("pipe", (9, -2.5), (10, 2.5), 0.5, 0, 0.5),
    )
    layers = (Layer(0.15, 0.08, steps=((4.0, 0.05),)), Layer(0.4, 0.05, steps=((7.0, -0.05),)))
    road = Road(12.0, 4.0, targets, layers, heading=1.0)
    scores = crack_scores([road], LearnedMedian(), CrackSettings(), seed=0)
    assert scores["raw, filtered"].reported == scores["noisy, filtered"].reported == 0


def test_cracks_are_found_on_roads_kept_out_of_training():
    test_roads = map(with_shallow_pipes, roads("test", 2, 30.0))
    scores = crack_scores(test_roads, LearnedMedian(), CrackSettings(), seed=0)
    for score in (scores["raw, filtered"], scores["noisy, filtered"]):
        assert score.found > 0.9 * score.cracks > 9
        assert score.false_alarms < 0.08 * score.reported
        assert (np.median(np.abs(score.errors), axis=0) < (0.02, 0.03, 0.1)).all()


def test_the_command_lists_each_crack_once_across_tiles_and_lanes(tmp_path):
    road = Road(12.0, targets=(Target("crack", (3, -1.7), (3.3, 1.7), 0.1, 0.2, 0.6, 0.03),))
    corner = TILE.cell * TILE.rows * (108_500 + 1_150_000j)  # of four tiles
    road = replace(road, heading=0.6, origin=corner - 3.15 * np.exp(0.6j))
    for lane in survey(road):
        write_mala(tmp_path / "in" / f"{lane.line.name}.rd3", lane.line)

    def run(*options):
        arguments = ["mosaic", str(tmp_path / "in"), str(tmp_path / "out"), "--overwrite"]
        return CliRunner().invoke(main, [*arguments, "--permittivity=6", *options]).output

    assert "Transverse cracks in cracks.geojson: 1." in run()
    (feature,) = json.loads((tmp_path / "out" / "cracks.geojson").read_text())["features"]
    found = feature["properties"]
    assert abs(complex(found["east"], found["north"]) - corner) < 0.1
    assert found["length"] == pytest.approx(3.4, abs=0.15)
    assert "Cracks were not looked for: it takes at least 4 slices" in run("--slices=2")
    assert "racks" not in run("--slices=2", "--no-find-cracks")
    assert not (tmp_path / "out" / "cracks.geojson").exists()
    assert "not a readable safetensors" in run("--median-policy=missing")


@pytest.mark.parametrize(
    ("line_spacing", "needed"),
    [(0.0, "channels or lines at most 0.15 m apart"), (0.1, "ground measured at least 0.6 m wide")],
)
def test_a_single_line_is_not_declared_free_of_cracks(line_spacing, needed):
    (lane,) = survey(Road(5.0), 1, Array(channels=1))
    with temporary_mosaic([lane.line], permittivity=6.0, line_spacing=line_spacing) as mosaic:
        summary = write_mosaic(mosaic, Report("GNSS", by_gnss=True))
    assert summary[-1] == f"Cracks were not looked for: it takes {needed}."


def test_the_score_counts_doubles_fragments_and_strays_as_false():
    road = Road(targets=tuple(Target("crack", (at, -1), (at, 1), 0.1) for at in (5, 9)))
    first, second = map(road.outline, road.targets)
    score = CrackScore()
    courses = (first, first + 0.02, second[:20], second + 0.3)
    score.add(road, [Crack(course, 0.1, 0.2, 1.0) for course in courses])
    assert (score.cracks, score.found, score.false_alarms) == (2, 1, 3)


def test_geojson_is_in_degrees_with_the_maps_metres_beside_them(tmp_path):
    start = 500_000 + 5_300_000j
    write_cracks(
        tmp_path / "a", [Crack(start + np.array([0, 1j, 2j]), 0.1, 0.3, 0.9)], "EPSG:32632"
    )
    collection = json.loads((tmp_path / "a").read_text())
    (feature,) = collection["features"]
    assert "crs" not in collection and feature["geometry"]["type"] == "LineString"
    longitudes, latitudes = np.transpose(feature["geometry"]["coordinates"])
    assert (longitudes[0], latitudes[0]) == pytest.approx((9, 47.853), abs=1e-3)
    assert pyproj.Geod(ellps="WGS84").line_length(longitudes, latitudes) == pytest.approx(2, 2e-3)
    assert feature["properties"] == {
        **{"east": 500_000, "north": 5_300_001, "longitude": 9, "latitude": latitudes[1]},
        **{"depth": 0.1, "bottom": 0.3, "length": 2, "confidence": 0.9},
    }


def test_geojson_in_local_coordinates_says_so(tmp_path):
    write_cracks(tmp_path / "a", [Crack(np.array([3 + 4j, 3 + 5j]), 0.1, 0.3, 0.9)], "")
    collection = json.loads((tmp_path / "a").read_text())
    assert collection["features"][0]["geometry"]["coordinates"] == [[3, 4], [3, 5]]
    assert pyproj.CRS(collection["crs"]["properties"]["name"]).is_engineering
