import dataclasses

import numpy as np
import pytest
from scipy import ndimage, optimize

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import read_line
from radar_despeckle.gpr.imaging import permittivity
from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.imaging.conditioning import (
    Conditioner,
    measure_frequency,
    remove_background,
)
from radar_despeckle.gpr.imaging.imager import Focus, Imager
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED, travel_time
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.gpr.simulator import Array, Drive, Road, Target, record
from radar_despeckle.gpr.simulator.noise import NOISES, add_noise, standard_noise
from radar_despeckle.pipelines.section import migrate

PIPE = Target("pipe", (2.0, -2), (2.0, 2), 0.3)


def line_over(*targets, length=4.0, permittivity=6.0, **array):
    road = Road(length, targets=targets, permittivity=permittivity, layers=(), stones=0)
    return record(road, Drive(((0, 0), (1, length))), Array(**{"channels": 1, **array})).line


def brightest(section, channel=0, between=(0, np.inf)):
    image = section.image[channel] * ((between[0] <= section.along) & (section.along < between[1]))
    row, column = np.unravel_index(image.argmax(), image.shape)
    return section.along[column], section.ground.depths[row]


@pytest.mark.parametrize("height", [0.03, 0.12, 0.5])
@pytest.mark.parametrize("depth", [0.01, 0.3, 2.0])
def test_rays_take_the_least_time(height, depth):
    def least(reach):
        def time(entry):
            return (np.hypot(height, entry) + 3 * np.hypot(depth, reach - entry)) / LIGHT_SPEED

        return optimize.minimize_scalar(time, bounds=(0, reach + 1e-9), options={"xatol": 1e-9}).fun

    reach = np.linspace(0, 1.5, 12)
    assert travel_time(reach, depth, height, 9.0) == pytest.approx([*map(least, reach)], abs=2e-3)


def test_conditioning_makes_unlike_channels_alike():
    line = line_over(channels=22, noise_level=0)
    traces, settings = line.traces[:64].astype(np.float32), ImagingSettings(gain=0.0)
    assert np.ptp(traces[0].argmax(axis=1)) >= 3 and np.ptp(traces[0].max(axis=1)) > 4000
    assert measure_frequency(traces, line.sample_interval) == pytest.approx(1200, rel=0.1)
    conditioner = Conditioner(GprSystem.of(line, settings), 1200.0, settings, traces)
    envelope = np.abs(conditioner(traces, 100))[..., 0]
    assert envelope.max(axis=1) == pytest.approx(1, abs=0.03)
    direct_wave = line.antenna_separation / LIGHT_SPEED / conditioner.interval
    assert envelope.argmax(axis=1) == pytest.approx(direct_wave, abs=0.7)
    assert envelope[:, 40:].max() < 0.003  # the wow was up to 0.05


def test_background_is_the_mean_of_the_scans_around():
    traces = np.random.default_rng(0).normal(size=(50, 2, 3)).astype(np.float32)
    expected = [traces[i] - traces[max(i - 5, 0) : i + 6].mean(axis=0) for i in range(3, 50)]
    assert remove_background(traces, 10, 3, 60) == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("height", [0.0, 0.25])
def test_a_pipe_focuses_where_it_lies(height):
    settings = ImagingSettings(permittivity=6.0, antenna_height=height)
    assert brightest(migrate(line_over(PIPE, height=height), settings)) == pytest.approx(
        (2.0, 0.3), abs=0.01
    )


def test_blank_scans_at_the_start_do_not_silence_a_line():
    line = line_over(PIPE, length=30.0)
    traces = np.concatenate([0 * line.traces[:100], line.traces[:]])
    settings = ImagingSettings(permittivity=6.0, background_scans=40)
    section = migrate(dataclasses.replace(line, traces=traces), settings)
    assert brightest(section, between=(3.5, 30)) == pytest.approx((4.5, 0.3), abs=0.01)


def test_antennas_far_apart_are_not_focused_or_filled_in_together():
    system = GprSystem(256, 0.1, ((-0.9, 0), (0.9, 0)))
    assert [bank.channels.tolist() for bank in system.banks()] == [[0], [1]]


def test_an_array_focuses_across_the_track_too():
    line = line_over(Target("point", (1, 0.1065), (1, 0.1065), 0.35), length=2.0, channels=22)
    settings = ImagingSettings(permittivity=6.0, max_depth=0.5)
    in_3d = migrate(line, settings).image.max(axis=(1, 2))
    assert in_3d.argmax() == 12 and in_3d[[10, 14]].max() < 0.25 * in_3d[12]
    alone = [migrate(line, settings.changed(channel=c + 1)).image.max() for c in (12, 14)]
    assert alone[1] > 0.5 * alone[0]


def test_the_image_does_not_depend_on_how_scans_arrive():
    line = line_over(PIPE, dataclasses.replace(PIPE, start=(9.6, -2), end=(9.6, 2)), length=30.0)
    settings, traces = ImagingSettings(permittivity=6.0), line.traces[:]
    focus = Focus(
        GprSystem.of(line, settings),
        permittivity.ground_of_lines([line], settings, 16),
        settings,
        traces,
    )

    def image(chunk, block=None):
        imager = Imager(focus)
        imager._block = block or imager._block
        blocks = [
            b for at in range(0, len(traces), chunk) for b in imager.add(traces[at : at + chunk])
        ]
        return np.concatenate([block[0] for block in blocks + imager.finish()])

    assert np.array_equal(image(7), image(5000))
    assert image(7) == pytest.approx(image(5000, block=5000), abs=1e-5)


@pytest.mark.parametrize(("truth", "height"), [(4.0, 0.1), (6.0, 0.0), (12.0, 0.0)])
def test_permittivity_comes_from_the_focus(truth, height):
    line = line_over(PIPE, permittivity=truth, height=height)
    line = dataclasses.replace(line, permittivity=20.0)
    ground = migrate(line, ImagingSettings(antenna_height=height)).ground
    assert ground.permittivity == pytest.approx(truth, rel=0.06)
    assert ground.permittivity_origin == permittivity.FOCUS


def test_with_nothing_to_focus_the_header_counts_and_then_a_stated_guess():
    line = line_over()
    ground = migrate(dataclasses.replace(line, permittivity=9.0), ImagingSettings()).ground
    assert (ground.permittivity, ground.permittivity_origin) == (9.0, permittivity.HEADER)
    assert migrate(line, ImagingSettings()).ground.permittivity_origin == permittivity.ASSUMED


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        ({}, {"max_depth": 5.0}, "the record ends"),
        ({}, {"antenna_height": 4.0}, "above the ground"),
        ({}, {"channel": 2}, "there are 1"),
        ({}, {"frequency": 9000.0}, "cannot hold a pulse"),
        ({}, {"time_zero": 500.0}, "the record is 20 ns"),
        ({"step": None, "fixes": None}, {}, "give scan_spacing"),
        ({"traces": np.zeros((9, 1, 256))}, {}, "blank"),
        ({"traces": np.full((9, 1, 256), np.nan)}, {}, "not numbers"),
        ({"traces": np.ones((9, 1, 70_000))}, {}, "the limits are"),
    ],
)
def test_what_cannot_be_imaged_is_named(change, settings, cause):
    with pytest.raises(RadarError, match=cause):
        migrate(dataclasses.replace(line_over(), **change), ImagingSettings(**settings))


def test_channels_without_offsets_are_not_taken_for_an_array():
    line = dataclasses.replace(line_over(channels=2), channel_offsets=np.zeros((2, 2)))
    with pytest.raises(RadarError, match="same offset"):
        migrate(line, ImagingSettings(permittivity=6.0))


def test_full_wave_bars_focus_within_a_centimetre(real_data):
    line = read_line(real_data / "gpr/fdtd/two_bars.rd3")
    section = migrate(line, ImagingSettings(permittivity=6.0, antenna_height=0.12))
    assert np.hypot(*np.subtract(brightest(section, between=(0, 0.57)), (0.36, 0.114))) < 0.01
    assert np.hypot(*np.subtract(brightest(section, between=(0.57, 2)), (0.78, 0.264))) < 0.01
    estimate = migrate(line, ImagingSettings(antenna_height=0.12)).ground
    assert estimate.permittivity_origin == permittivity.FOCUS
    assert estimate.permittivity == pytest.approx(6, rel=0.1)


def test_real_rebar_collapses_to_points(real_data):
    section = migrate(read_line(real_data / "gpr/rebar/Lab_specimen_data.DZT"), ImagingSettings())
    image = section.image[0]
    spots = ndimage.find_objects(ndimage.label(image > 0.5 * image.max())[0])
    along = np.sort([section.along[columns].mean() for _, columns in spots])
    assert len(spots) >= 13 and np.diff(along) == pytest.approx(0.203, abs=0.015)
    assert max(columns.stop - columns.start for _, columns in spots) * section.step < 0.05


@pytest.mark.parametrize("kind", NOISES)
def test_each_noise_has_the_stated_size(kind):
    rng = np.random.default_rng(0)
    noise = standard_noise(kind, (400, 400), rng)
    assert (noise.mean(), noise.var()) == pytest.approx((0, 1), abs=0.02)
    image = np.full((400, 400), 0.3, np.float32)
    image[0] = np.nan
    noisy = add_noise(image, kind, rng, mean=0.01, variance=0.002)
    assert np.isnan(noisy[0]).all()
    if kind == "impulse":
        assert [(noisy[1:] == end).mean() for end in (0, 1)] == pytest.approx([0.1] * 2, abs=0.005)
    else:
        assert (noisy[1:].mean(), noisy[1:].var()) == pytest.approx((0.31, 0.002), rel=0.03)
