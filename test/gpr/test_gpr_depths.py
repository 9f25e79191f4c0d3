"""The antenna height, the permittivity and the rest that depths rest on: right, or not claimed."""

import dataclasses

import numpy as np
import pytest
from scipy import ndimage

from radar_despeckle.formats.gpr import list_lines, read_line
from radar_despeckle.gpr.imaging.estimate import HYPERBOLAS, NO_GAP, SURFACE
from radar_despeckle.gpr.imaging.permittivity import ASSUMED, FOCUS, HEADER, ground_of_lines
from radar_despeckle.gpr.imaging.rays import least_time, travel_time
from radar_despeckle.gpr.mapping.report import describe_ground
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.gpr.simulator import Array, Drive, Layer, Road, Target, record
from radar_despeckle.pipelines.section import migrate

PIPES = tuple(
    Target("pipe", (station, -2), (station, 2), depth)
    for station, depth in ((1.5, 0.15), (3.5, 0.3), (5.5, 0.5), (7.5, 0.65))
)


def line_over(targets=PIPES, permittivity=6.0, layers=(), **array):
    road = Road(9.0, targets=targets, permittivity=permittivity, layers=layers, stones=0)
    return record(road, Drive(((0, 0), (1, 9))), Array(channels=1, **array)).line


def ground_of(*lines, **settings):
    return ground_of_lines(lines, ImagingSettings(**settings), 16)


def depth_at(section, station):
    column = section.image[0][:, np.abs(section.along - station) < 0.05].max(axis=1)
    return section.ground.depths[column.argmax()]


@pytest.mark.parametrize("height", [0.0, 0.04, 0.5])
def test_both_ways_of_tracing_a_ray_agree(height):
    reach = np.linspace(0, 1.5, 9)
    many = least_time(reach, np.array(0.3), np.array(height), np.array(3.0))
    assert many == pytest.approx(travel_time(reach, 0.3, height, 9.0), abs=2e-3)


@pytest.mark.parametrize(
    ("truth", "height", "origin"),
    [(9.0, 0.0, NO_GAP), (4.5, 0.2, SURFACE), (5.0, 0.3, SURFACE)],
)
def test_height_and_permittivity_are_found_together(truth, height, origin):
    section = migrate(line_over(permittivity=truth, height=height), ImagingSettings())
    ground = section.ground
    assert (ground.permittivity_origin, ground.height_origin) == (FOCUS, origin)
    assert ground.antenna_height == pytest.approx(height, abs=0.015)
    assert abs(ground.permittivity - truth) <= ground.permittivity_error <= 0.16 * truth
    assert f"+/- {ground.permittivity_error:g}" in describe_ground(ground)
    for pipe in PIPES:
        assert depth_at(section, pipe.start[0]) == pytest.approx(pipe.depth, rel=0.07)


@pytest.mark.parametrize("targets", [(), PIPES])
def test_the_surface_echo_gives_the_height_with_a_given_permittivity(targets):
    ground = ground_of(line_over(targets, height=0.3), permittivity=6.0)
    assert ground.antenna_height == pytest.approx(0.3, abs=0.005)


@pytest.mark.parametrize("given", [0.0, 6.0])
def test_a_strong_layer_is_not_taken_for_the_surface(given):
    ground = ground_of(line_over(layers=(Layer(0.22, -0.4, 0),)), permittivity=given)
    assert ground.antenna_height == 0 and ground.permittivity == pytest.approx(6, rel=0.05)


@pytest.mark.parametrize("height", [0.06, 0.1])
def test_a_gap_whose_echo_hides_in_the_direct_wave_is_found_from_the_hyperbolas(height):
    ground = ground_of(line_over(permittivity=8.0, height=height))
    assert ground.height_origin == HYPERBOLAS
    assert ground.antenna_height == pytest.approx(height, abs=0.015)
    assert ground.permittivity_origin == ASSUMED or abs(ground.permittivity / 8 - 1) < 0.15


@pytest.mark.parametrize("height", [0.03, 0.05])
def test_a_small_gap_over_one_pipe_does_not_pass_for_a_low_permittivity(height):
    ground = ground_of(line_over(PIPES[1:2], height=height))
    assert ground.permittivity_origin == ASSUMED
    assert "if antenna_height were 0" in describe_ground(ground)


def test_an_estimate_that_the_air_leaves_uncertain_is_withheld():
    ground = ground_of(line_over(PIPES[:2], permittivity=11.0, height=0.5))
    assert ground.permittivity_origin == ASSUMED and "only to within" in describe_ground(ground)
    assert ground.antenna_height == pytest.approx(0.5, abs=0.005)


def test_a_missing_separation_is_said_and_can_be_given():
    line = dataclasses.replace(line_over(separation=0.3), antenna_separation=0.0)
    settings = ImagingSettings(permittivity=6.0)
    guessed = migrate(line, settings)
    assert "Antenna separation 0.058 m (assumed" in " ".join(guessed.assumptions)
    given = migrate(line, settings.changed(antenna_separation=0.3))
    assert "separation" not in " ".join(given.assumptions)
    assert depth_at(given, 3.5) == pytest.approx(0.3, abs=0.01)
    assert depth_at(guessed, 3.5) != pytest.approx(0.3, abs=0.01)


def test_the_time_zero_is_reported_and_gives_the_same_section():
    line, settings = line_over(), ImagingSettings(permittivity=6.0)
    found = migrate(line, settings)
    (sentence,) = (said for said in found.assumptions if said.startswith("Time zero"))
    time_zero = float(sentence.split()[2])
    direct_wave = line.traces[:1].argmax() * line.sample_interval
    assert time_zero == pytest.approx(direct_wave - 0.2, abs=0.05)
    given = migrate(line, settings.changed(time_zero=time_zero))
    assert np.abs(given.image - found.image).max() < 0.02 * found.image.max()


def test_full_wave_bars_lie_at_their_depths_with_nothing_given(real_data):
    section = migrate(read_line(real_data / "gpr/fdtd/two_bars.rd3"), ImagingSettings())
    assert section.ground.antenna_height == pytest.approx(0.12, abs=0.015)
    assert section.ground.permittivity == pytest.approx(6, rel=0.15)
    assert [depth_at(section, at) for at in (0.36, 0.78)] == pytest.approx([0.114, 0.264], abs=0.01)


def test_a_real_wall_has_its_authors_permittivity(real_data):
    lines = [read_line(path) for path in list_lines(real_data / "gpr/ids_wall")]
    whole, *each = (ground_of(*some) for some in (lines, *([line] for line in lines)))
    estimates = [ground.permittivity for ground in each if ground.permittivity_origin == FOCUS]
    assert whole.permittivity_origin == FOCUS and len(estimates) >= 12
    assert [whole.permittivity, *estimates] == pytest.approx([4.9] * (1 + len(estimates)), rel=0.15)


def test_real_rebar_agrees_with_its_header(real_data):
    line = read_line(real_data / "gpr/rebar/Lab_specimen_data.DZT")
    assert ground_of(line).permittivity == pytest.approx(line.permittivity, rel=0.15)


@pytest.mark.parametrize(
    "name", ["cases/no_hyperbolas/FILE____022.DZT", "gpr/gprpy/FILE____032.DZT"]
)
def test_real_ringing_and_layers_give_no_estimate_and_no_air_gap(real_data, name):
    ground = ground_of(read_line(real_data / name))
    assert (ground.permittivity_origin, ground.antenna_height) == (HEADER, 0)
    assert "No estimate was made" in describe_ground(ground)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_smooth_clutter_gives_no_estimate(seed):
    line, rng = line_over(()), np.random.default_rng(seed)
    clutter = ndimage.gaussian_filter(rng.normal(0, 4000, line.traces.shape), (seed, 0, 2))
    ground = ground_of(dataclasses.replace(line, traces=line.traces[:] + clutter))
    assert (ground.permittivity_origin, ground.antenna_height) == (ASSUMED, 0)
