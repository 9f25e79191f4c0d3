import numpy as np
import pytest
from layouts import simulated_scan

from radar_despeckle import Despeckler, EdgeMapper, RadarError
from radar_despeckle.navtech.simulator.receiver import Echoes, Receiver


@pytest.fixture(scope="module")
def map_edges():
    return EdgeMapper()


def step(decibels):
    """A scan whose rough ground begins at bin 300."""
    diffuse = np.zeros((576, 400), np.float32)
    diffuse[300:] = 10 ** (decibels / 10)
    echoes = Echoes(np.zeros((1152, 800), np.float32), diffuse)
    return Receiver().measure(echoes, np.random.default_rng(0)).round().astype(np.uint8)


def test_an_edge_is_found_where_it_is(map_edges):
    profile = map_edges(step(20)).mean(axis=1)
    assert abs(profile.argmax() - 299.5) <= 2
    assert profile.max() > 5 * profile[50:250].mean()


def test_the_scale_is_fixed_so_a_weaker_edge_is_darker(map_edges):
    weak, strong = (map_edges(step(level))[295:305].max(axis=0).mean() for level in (10, 25))
    assert strong > 1.8 * weak
    assert map_edges(step(-50)).mean() < 15


def test_gain_scales_the_map(map_edges):
    scan = simulated_scan() / np.float32(255)
    assert EdgeMapper(edge_gain=6)(scan) == pytest.approx(2 * map_edges(scan))


def test_azimuth_zero_leaves_no_seam(map_edges):
    scan = simulated_scan()
    turned = np.roll(map_edges(np.roll(scan, 200, axis=1)), -200, axis=1)
    assert abs(turned.astype(int) - map_edges(scan))[:, [0, 1, -2, -1]].mean() < 1


def test_a_dropped_spoke_makes_no_edge(map_edges):
    scan = step(-50) + 40
    scan[:, 100] = 0
    assert map_edges(scan)[:, 97:104].mean() < 15


@pytest.mark.parametrize("value", [0, 255])
def test_a_uniform_scan_has_no_edges(map_edges, value):
    assert not map_edges(np.full((576, 400), value, np.uint8)).any()


def test_only_dggnet_gives_edges_but_either_despeckles():
    with pytest.raises(RadarError, match="only a DGGNet"):
        EdgeMapper(model="spnet-navtech")
    noise = step(-50)
    assert Despeckler(model="dggnet-navtech")(noise).std() < noise.std() / 3
