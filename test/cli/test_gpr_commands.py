import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import rasterio
from click.testing import CliRunner
from gpr_surveys import DEPTH, road_with_points

from radar_despeckle.cli import main
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr import extra
from radar_despeckle.gpr.simulator import survey

ROAD = road_with_points([(5.0, 0.9), (12.0, -0.4)], 15, heading=2.2)
OPTIONS = ["--permittivity", "6", "--max-depth", "0.4", "--slices", "8"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def lanes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    for recording in survey(ROAD, 2):
        write_mala(folder / f"{recording.line.name}.rd3", recording.line)
    return folder


@pytest.fixture(scope="module")
def mapped(lanes, tmp_path_factory):
    output = tmp_path_factory.mktemp("out") / "mosaic"
    planes = ["--pictures", "xy", "--pictures", "xz", "--pictures", "yz"]
    result = run("mosaic", lanes, output, *OPTIONS, *planes, "--picture-spacing", "0.5")
    assert result.exit_code == 0, result.output
    return output, result.output


def peak(path, band=1):
    with rasterio.open(path) as file:
        image = np.nan_to_num(file.read(band))
        return image.max(), complex(*file.xy(*np.unravel_index(image.argmax(), image.shape)))


def test_tiles_carry_their_place_depths_and_settings(mapped):
    output, printed = mapped
    assert "Permittivity 6 (given)" in printed and "Placed 1,200 of 1,200 scans" in printed
    assert json.loads((output / "report.json").read_text())["scans_placed"] == 1200
    tile = max(output.glob("*.tif"), key=lambda path: peak(path, 5)[0])
    assert min(abs(peak(tile, 5)[1] - ROAD.place(*t.start)) for t in ROAD.targets) < 0.04
    with rasterio.open(tile) as file:
        assert (file.crs.to_epsg(), file.count, file.res) == (32632, 8, (0.009, 0.009))
        assert np.isnan(file.nodata) and file.descriptions[4] == "0.200 to 0.250 m"
        assert float(file.tags(5)["DEPTH"]) == DEPTH
        assert file.tags()["PERMITTIVITY_ORIGIN"] == "given"
        assert json.loads(file.tags()["SETTINGS"])["slices"] == 8


def test_pictures_cover_the_road_and_lead_back_to_the_map(mapped):
    folder = mapped[0] / "pictures"
    pieces = sorted(folder.glob("xy/*_0.225m.png"))
    assert len(pieces) == 2
    for piece, target in zip(pieces, ROAD.targets, strict=True):
        picture = cv2.imread(str(piece), cv2.IMREAD_UNCHANGED)
        assert picture.dtype == np.uint8 and picture.shape[1] == 1111 and picture.shape[0] < 340
        assert abs(peak(piece)[1] - ROAD.place(*target.start)) < 0.1
    with (folder / "index.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["file"] for row in rows} == {
        str(p.relative_to(folder)) for p in folder.glob("*/*.png")
    }
    for plane in ("xz", "yz"):
        first = next(row["file"] for row in rows if row["plane"] == plane)
        assert cv2.imread(str(folder / first)).shape[0] == round(0.4 / 0.009)


def test_only_a_mosaic_is_replaced_and_only_on_request(lanes, tmp_path):
    line, output = lanes / "lane_1.rd3", tmp_path / "mosaic"
    coarse = [*OPTIONS, "--cell-size", "0.05"]
    assert run("mosaic", line, output, *coarse).exit_code == 0
    assert "--overwrite" in run("mosaic", line, output, *coarse).output
    assert run("mosaic", line, output, *coarse, "--overwrite").exit_code == 0
    before = {path: path.read_bytes() for path in output.iterdir()}
    assert "record ends" in run("mosaic", line, output, "--max-depth", "9", "--overwrite").output
    assert before == {path: path.read_bytes() for path in output.iterdir()}
    assert list(tmp_path.iterdir()) == [output]
    (output / "project.qgz").touch()
    assert run("mosaic", line, output, *coarse, "--overwrite").exit_code == 0
    assert (output / "project.qgz").exists()
    assert "would replace the input" in run("mosaic", lanes, lanes, "--overwrite").output


def test_a_section_is_in_metres_along_and_below(lanes, tmp_path):
    output = tmp_path / "section.tif"
    result = run("migrate", lanes / "lane_1.rd3", output, "--channel", "15")
    assert "estimated from the focus" in result.output
    assert abs(peak(output)[1] - complex(12.0, DEPTH)) < 0.015
    with rasterio.open(output) as file:
        assert float(file.tags()["PERMITTIVITY"]) == pytest.approx(6, rel=0.08)
    assert "a section is a .tif" in run("migrate", lanes / "lane_1.rd3", tmp_path / "a.jpg").output


def test_without_the_extra_one_line_says_what_to_install(lanes, tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "_LIBRARIES", ("not_installed",))
    assert "pip install '.[gpr]'" in run("mosaic", lanes, tmp_path / "out").output


def test_help_needs_no_gpr_library():
    code = (
        "import sys, radar_despeckle.cli.mosaic, radar_despeckle.cli.migrate; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numba", "scipy", "rasterio", "pyproj", "torch"} & set(loaded.stdout.split())
