"""Background removal leaves a pipe along the track, and still takes the radar's own echoes."""

import dataclasses

import numpy as np
import pytest

from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.imaging.imager import Focus, Imager
from radar_despeckle.gpr.imaging.permittivity import ground_of_lines
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.gpr.simulator import Array, Drive, Road, Target, record
from radar_despeckle.pipelines.radargram import radargram

SETTINGS = ImagingSettings(permittivity=6.0, max_depth=0.5)
DEPTH, STEP = 0.325, 0.025
CROSSING = Target("pipe", (2, -2), (2, 2), DEPTH)


def line_beside(start, end, length, offset, channels):
    pipe = Target("pipe", (start, offset), (end, offset), DEPTH)
    road = Road(length, targets=(CROSSING, pipe), stones=0)
    line = record(road, Drive(((0, 0), (1, length))), Array(channels, samples=160)).line
    return dataclasses.replace(line, traces=line.traces[:])


@pytest.fixture(scope="module")
def array():
    return line_beside(0, 30, 30.0, 0.2, 22)


@pytest.fixture(scope="module")
def single():
    return line_beside(10, 40, 50.0, 0.0, 1)


def focused(line, settings=SETTINGS, chunk=10_000, block=None, reversing=False):
    """Scan x column x slice."""
    ground = ground_of_lines([line], settings, 10)
    imager = Imager(Focus(GprSystem.of(line, settings), ground, settings, line.traces), reversing)
    imager._block = block or imager._block
    starts = range(0, line.scans, chunk)
    blocks = [done for at in starts for done in imager.add(line.traces[at : at + chunk])]
    return np.concatenate([done[0] for done in blocks + imager.finish()])


def brightness(image, start, end):
    """Of each scan between two stations, against the crossing pipe's away from the other."""
    crossing = image[round(1.9 / STEP) : round(2.1 / STEP), image.shape[1] // 4, 6].max()
    return image[round(start / STEP) : round(end / STEP), :, 6].max(axis=1) / crossing


def test_an_array_keeps_a_pipe_beside_the_whole_lane(array):
    along = brightness(focused(array), 3, 29)
    assert along.min() > 0.5 and along.max() < 1.5
    removed = focused(array, SETTINGS.changed(keep_lengthwise=False))
    assert brightness(removed, 10, 29).max() < 0.1


def test_the_section_as_recorded_keeps_it_too(single):
    section = radargram(single, SETTINGS)
    echo = np.abs(section.image[0, np.abs(section.ground.depths - DEPTH) < 0.03]).max(axis=0)
    assert echo[round(11 / STEP) : round(39 / STEP)].min() > 0.5 * echo[round(2 / STEP)]


def test_a_pipe_ends_where_it_does():
    image = focused(line_beside(6, 14, 20.0, 0.2, 22))
    assert brightness(image, 7, 13).min() > 0.5 and brightness(image, 16, 20).max() < 0.15


def test_one_channel_keeps_a_pipe_as_if_no_background_were_removed(single):
    whole = brightness(focused(single, SETTINGS.changed(background_scans=0)), 11, 39)
    assert brightness(focused(single), 11, 39) == pytest.approx(whole, rel=0.15)


@pytest.mark.parametrize("channels", [1, 22])
def test_each_channels_own_ringing_is_still_removed(channels):
    line = line_beside(0, 0, 12.0, 50.0, channels)
    rng, samples = np.random.default_rng(0), np.arange(160)
    phase, size = rng.uniform(0, 6.3, (channels, 1)), rng.uniform(300, 900, (channels, 1))
    ringing = size * np.sin(samples * 0.59 + phase) * np.exp(-samples / 150) * (samples > 35)
    ringed = dataclasses.replace(line, traces=line.traces + ringing)
    clean = focused(line)
    assert np.abs(focused(ringed) - clean).max() < 0.1 * clean.max()


@pytest.mark.parametrize("name", ["array", "single"])
def test_chunks_blocks_and_backing_up_change_nothing(request, name):
    line = request.getfixturevalue(name)
    image = focused(line)
    assert np.array_equal(focused(line, chunk=37), image)
    assert np.abs(focused(line, block=333, reversing=True) - image).max() < 1e-4 * image.max()
