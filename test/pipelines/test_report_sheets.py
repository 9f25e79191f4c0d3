import numpy as np
import pytest

from radar_despeckle.formats.maps.page import figures
from radar_despeckle.gpr.swath import Swath, Window
from radar_despeckle.pipelines.report import sheets
from radar_despeckle.pipelines.report.track import SurveyTrack


def swaths_along(points, scans=20):
    heading, values = np.angle(np.gradient(points)), np.zeros((scans + 1, 2, 1), np.float32)
    parts = [slice(start, start + scans + 1) for start in range(0, len(points) - scans, scans)]
    return [Swath(points[part], heading[part], values, 0.5, 0.8) for part in parts]


@pytest.mark.parametrize("kilometres", [0.1, 10])
def test_sheets_cover_a_winding_road_within_the_limits(kilometres):
    station = np.arange(0, 1000 * kilometres + 0.1, 0.5)
    forward = np.exp(1j * (np.sin(station / 700) + np.sin(station / 170)))
    points = np.cumsum(0.5 * forward)
    track = SurveyTrack.of(swaths_along(points) + swaths_along((points + 3j * forward)[::-1]))
    windows = list(sheets.plan_sheets(track, 0.009, 16, share=1).values())
    assert len(track.lanes) == 2 and len(windows) <= 121
    assert track.located.chainage.max() == pytest.approx(station[-1], rel=1e-3)
    assert 2 * 1.6 * station[-1] * 16 / windows[0].cell ** 2 <= 1.01 * sheets.MEASURED_CELLS
    edges = np.concatenate([points - 0.79j * forward, points + 3.79j * forward])
    covered = np.zeros(len(edges), bool)
    for window in windows:
        assert window.columns <= 1401
        cells = window.to_cells(edges) - complex(window.columns - 1, window.rows - 1) / 2
        covered |= (abs(cells.real) <= window.columns / 2) & (abs(cells.imag) <= window.rows / 2)
    assert covered.all()


def test_a_line_that_begins_where_another_ends_is_a_lane_of_its_own():
    east = np.linspace(0, 2, 41) + 0j
    track = SurveyTrack.of(swaths_along(east) + swaths_along(2 + 1j * east))
    assert len(track.lanes) == 2 and track.located.chainage.max() == pytest.approx(2)


@pytest.mark.parametrize("angle", [0.0, 0.4, 1.4, 2.2, -2.9])
def test_the_grid_the_scale_bar_and_the_arrow_are_true_on_a_turned_sheet(angle):
    window = Window.centred(500_000 + 5_300_000j, 0.05, 200, 1000, angle)
    axes = figures._map_axes(window, local=False, top=0.5)
    (left, _), (lower, _) = axes.get_xlim(), axes.get_ylim()
    ticks = [
        (label, window.to_map(lower, label.get_position()[0])) for label in axes.get_xticklabels()
    ]
    ticks += [
        (label, window.to_map(label.get_position()[1], left)) for label in axes.get_yticklabels()
    ]
    assert {label.get_text()[0] for label, _ in ticks} == {"E", "N"}
    for label, place in ticks:
        name, value = label.get_text().split()
        assert float(value) == pytest.approx(place.real if name == "E" else place.imag, abs=1e-3)

    assert axes.texts[0].get_text() == f"{np.ptp(axes.lines[-1].get_xdata()) * window.cell:g} m"
    tip, _, notch, *_ = (window.to_map(row, column) for column, row in axes.patches[0].get_xy())
    assert np.angle(tip - notch) == pytest.approx(np.pi / 2)
