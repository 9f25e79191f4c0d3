"""One GPR line as it was recorded: conditioned and set out by depth, but not focused."""

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.tiff import MAX_VALUES
from radar_despeckle.gpr.imaging.antennas import GprSystem, scans_of
from radar_despeckle.gpr.imaging.assumptions import describe_imaging
from radar_despeckle.gpr.imaging.conditioning import remove_background
from radar_despeckle.gpr.imaging.imager import Focus
from radar_despeckle.gpr.imaging.permittivity import ground_of_lines
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.pipelines.even_line import even_line
from radar_despeckle.pipelines.section import Section

_CHUNK = 1024


def radargram(line: Line, settings: ImagingSettings) -> Section:
    """Amplitudes with their sign. Each echo lies at the depth it would have straight below."""
    line = even_line(line, settings)
    system = GprSystem.of(line, settings)
    assert system.step is not None
    ground = ground_of_lines([line], settings, slices=None)
    shape = (len(system.offsets), ground.slices, line.scans)
    if np.prod(shape) > MAX_VALUES:
        raise RadarError(
            f"{line.name} is past the limit of {MAX_VALUES:,} values: choose a channel, or a "
            "smaller max_depth"
        )
    first_scans, below = scans_of(line, system, 0, _CHUNK), np.zeros(1)
    focus = Focus(system, ground, settings, first_scans, under_channels=True)
    conditioner = focus.calibrate(first_scans)
    delays = np.concatenate([focus.optics.delay(below, below, depth) for depth in ground.depths])
    late, early = np.modf(delays / conditioner.interval)
    early, late = early.astype(int), late[:, None]

    image, margin = np.empty(shape, np.float32), focus.background_margin
    for start in range(0, line.scans, _CHUNK):
        before = min(start, margin)
        scans = scans_of(line, system, start - before, before + _CHUNK + margin)
        echoes = remove_background(scans, settings.background_scans, before, before + _CHUNK)
        analytic = conditioner(echoes, early.max() + 2)
        if focus.lengthwise:
            numbers = start + np.arange(len(echoes))
            focus.lengthwise.restore(analytic, numbers, scans, start - before, conditioner)
        traces = analytic.real
        between = (1 - late) * traces[:, early] + late * traces[:, early + 1]
        image[..., start : start + _CHUNK] = between
    channels = [system.first_channel + number + 1 for number in range(shape[0])]
    along = np.arange(line.scans) * system.step
    said = tuple(describe_imaging(focus))
    return Section(image, along, system.step, ground, channels, settings.values(), said)
