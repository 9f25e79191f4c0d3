import numpy as np
import pytest

from radar_despeckle.gpr.mapping.chainage import Route
from radar_despeckle.gpr.simulator import Road

ROAD = Road(bend_radius=2000.0, heading=1.0)


def lane(start, end, offset=0.0):
    return ROAD.place(np.linspace(start, end, 4 * abs(end - start) + 1), offset)


@pytest.mark.parametrize(
    "lanes",
    [
        [lane(0, 400), lane(400, 0, 3.5)],
        [lane(0, 150), lane(210, 400)],
        [lane(100, 250), lane(400, 0, 3.5)],
        [lane(1, 400), lane(0, 400, 3.5)],
        [lane(200, 200, 9.0)[[0, 0]] + [0, 0.1j], lane(0, 400)],
        [np.concatenate([lane(0, 400), lane(400, 0, 7.0)])],
    ],
    ids=["both ways", "a gap", "a longer lane", "an earlier start", "a stub", "a turn"],
)
def test_lanes_on_one_road_share_its_chainage(lanes):
    stations, route = np.array([5.0, 120, 240, 390]), Route(lanes)
    assert len(route.legs) == 1
    for offset in (0, 6.0):
        located = route.locate(ROAD.place(stations, offset))
        # The outer lane is 0.7 m longer, and a change to it adds up to 0.35 m.
        assert located.chainage == pytest.approx(stations, abs=1.0)
        assert located.offset[1:3] == pytest.approx([offset] * 2, abs=0.1)
    assert route.locate(np.concatenate(lanes)).chainage.min() == pytest.approx(0, abs=0.05)


def test_a_side_road_and_a_remote_line_are_legs_from_round_chainages():
    side, remote = ROAD.place(60, np.linspace(0, 110, 400)), lane(0, 10, -500.0)
    route = Route([lane(0, 130), side, remote])
    # The side road's first 20 m lie beside the main one.
    assert [leg.chainage[0] for leg in route.legs] == [0, 200, 300]
    assert route.locate(np.array([side[-1], remote[0]])).leg.tolist() == [1, 2]


def test_the_lines_of_an_area_all_lie_beside_the_first():
    lines = [np.linspace(0, 50, 200)[:: (-1) ** n] + 5j * n for n in range(20)]
    located = Route(lines, area=True).locate(np.array([20 + 95j]))
    assert np.ravel(located) == pytest.approx([20, -95, 0])
