"""Single-channel lines are painted only as wide as they saw, and joined only to neighbours."""

from dataclasses import replace

import numpy as np
import pytest
from gpr_surveys import IMAGING

from radar_despeckle.formats.gpr import list_lines, read_line
from radar_despeckle.gpr.line import Coordinates
from radar_despeckle.gpr.settings import SurveySettings
from radar_despeckle.gpr.simulator import Array, Drive, Road, record
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import build_mosaic


@pytest.fixture
def mosaic(tmp_path):
    with Mosaic(tmp_path, create=True) as made:
        yield made


@pytest.fixture(scope="module")
def laid():
    """Makes a line of 2 m that starts at a place and runs in a direction."""
    line = record(Road(2.0), Drive(((0, 0), (1, 2.01))), Array(channels=1)).line
    line = replace(line, traces=line.traces[:], fixes=None)

    def lay(start, direction=1, name="line"):
        ends = start + np.array([0, 2 + 0j]) * direction
        table = Coordinates(np.array([0, 80]), ends.real, ends.imag, np.zeros(2))
        return replace(line, coordinates=table, name=name)

    return lay


def summary(mosaic, lines, **settings):
    report = build_mosaic(lines, mosaic, SurveySettings(**IMAGING | settings))
    return " ".join(mosaic.write_overview(report))


def painted(mosaic, window):
    return np.isfinite(mosaic.render(window, range(1))[0])


def test_lines_far_apart_are_one_wavelength_wide(mosaic, laid):
    said = summary(mosaic, [laid(0), laid(1j), laid(2j), laid(1 - 0.001j, 1j), laid(0.3, 1j)])
    across = painted(mosaic, Window(1.7 + 3j, 0.002, 2000, 1))
    assert across.sum() * 0.002 == pytest.approx(3 * mosaic.layout.ground.wavelength, abs=0.01)
    assert "Cracks were not looked for: it takes channels or lines at most 0.15 m apart" in said


@pytest.mark.parametrize("direction", [1, 1j, np.exp(0.4j), np.exp(-2j)])
def test_a_grid_is_filled_between_its_lines_and_not_around_them(mosaic, laid, direction):
    summary(mosaic, [laid(0.3j * row * direction, direction) for row in (0, 1, 1, 2, 3)])
    window = Window.centred((1 + 0.45j) * direction, 0.002, 1000, 1, np.angle(direction))
    rows = np.flatnonzero(painted(mosaic, window))
    assert len(rows) == np.ptp(rows) + 1
    assert len(rows) * 0.002 == pytest.approx(0.9 + mosaic.layout.ground.wavelength, abs=0.01)


def test_a_grid_walked_both_ways_has_no_holes(mosaic, laid):
    lines = [laid(0.25j * n) for n in range(9)] + [laid(0.25 * n, 1j) for n in range(9)]
    assert "Cracks were not looked for" in summary(mosaic, lines)
    assert painted(mosaic, Window(2j, 0.01, 200, 200)).all()


def test_lines_passed_over_by_the_search_for_cracks_are_named(mosaic, laid):
    said = summary(mosaic, [*(laid(0.15j * n) for n in range(6)), laid(5j, name="far")])
    assert "Cracks were not looked for along far: " in said and "cracks.geojson" in said


def test_real_lone_profiles(mosaic, real_data):
    lines = [read_line(path) for path in list_lines(real_data / "cases/lone_profiles")]
    assert "Placed 1,349 of 1,349" in summary(mosaic, lines, max_depth=0.0)
    across = painted(mosaic, Window.centred(2_622_190 + 1_256_908j, 0.1, 400, 1))
    assert 1 < across.sum() * 0.1 < 2.6


def test_a_real_cross_hatch(mosaic, real_data):
    lines = [read_line(path) for path in list_lines(real_data / "cases/cross_hatch")]
    said = summary(mosaic, lines, max_depth=1.0)
    assert said.endswith("not looked for: it takes channels or lines at most 0.15 m apart.")
    assert painted(mosaic, Window(1.8j, 0.009, 200, 200)).all()
