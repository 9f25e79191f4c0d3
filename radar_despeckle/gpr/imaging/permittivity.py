"""Choosing the permittivity, and with it the ground that a survey is imaged with."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.imaging.antennas import Bank, GprSystem, scans_of
from radar_despeckle.gpr.imaging.backprojection import BackProjector
from radar_despeckle.gpr.imaging.conditioning import (
    Conditioner,
    measure_frequency,
    parabola_vertex,
    remove_background,
)
from radar_despeckle.gpr.imaging.imager import Ground, optics_of
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED, wavelength
from radar_despeckle.gpr.limits import MAX_PERMITTIVITY
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import ImagingSettings

GIVEN, FOCUS, HEADER = "given", "estimated from the focus", "from the header"
ASSUMED = "assumed, as nothing focuses clearly"
TYPICAL_ROAD = 6.0
STRETCH = 512
"""Scans that are focused together to judge the permittivity."""
_MAX_STRETCHES = 8
_CANDIDATES = np.geomspace(2, 40, 23)
_CLEAR_PEAK = 1.5  # how much sharper the best focus must be than one far off on either side


def ground_of_lines(lines: Sequence[Line], settings: ImagingSettings, slices: int | None) -> Ground:
    """The ground for recorded lines, judged from stretches spread over all of them."""
    system = GprSystem.of(lines[0], settings)
    alike = [line for line in lines if GprSystem.of(line, settings) == system]

    def stretches() -> Iterator[np.ndarray]:
        starts = [
            (line, at) for line in alike for at in range(0, max(line.scans - 200, 1), STRETCH)
        ]
        for line, at in starts[:: -(-len(starts) // _MAX_STRETCHES)]:
            yield scans_of(line, system, at, STRETCH)

    first_scans = scans_of(lines[0], system, 0, STRETCH)
    return choose_ground(system, settings, first_scans, stretches(), lines[0].permittivity, slices)


def choose_ground(
    system: GprSystem,
    settings: ImagingSettings,
    first_scans: np.ndarray,
    stretches: Iterable[np.ndarray],
    header_permittivity: float | None = None,
    slices: int | None = None,
) -> Ground:
    """Fill in what the settings leave open. With no `slices`, there are 16 to a wavelength.

    `stretches` are runs of scans `system.step` apart, read only if the permittivity is not given.
    """
    frequency = settings.frequency or measure_frequency(first_scans, system.sample_interval)
    if settings.permittivity:
        permittivity, origin = settings.permittivity, GIVEN
    elif estimate := estimate_permittivity(system, frequency, settings, stretches):
        permittivity, origin = estimate, FOCUS
    elif header_permittivity and 1 < header_permittivity <= MAX_PERMITTIVITY:
        permittivity, origin = round(header_permittivity, 3), HEADER
    else:
        permittivity, origin = TYPICAL_ROAD, ASSUMED

    optics = optics_of(system, permittivity, frequency, settings)
    deepest = optics.depth_at(Conditioner(system, frequency, settings, first_scans).duration)
    if deepest < optics.wavelength / 4:
        raise RadarError("the record ends above the ground; check antenna_height and time_zero")
    max_depth = settings.max_depth or float(f"{0.97 * deepest:.2g}")
    if not settings.max_depth and max_depth > deepest:
        max_depth = float(f"{0.99 * deepest:.3g}")
    slices = slices or min(max(round(16 * max_depth / optics.wavelength), 1), 4096)
    return Ground(permittivity, origin, frequency, max_depth, slices)


def estimate_permittivity(
    system: GprSystem, frequency: float, settings: ImagingSettings, stretches: Iterable[np.ndarray]
) -> float | None:
    """The permittivity that collapses the hyperbolas best, or None if none stands out."""
    if system.step is None:
        return None
    lines = []
    for traces in stretches:
        traces = traces.astype(np.float32)
        conditioner = Conditioner(system, frequency, settings, traces)
        echoes = remove_background(traces, 2 * len(traces), 0, len(traces))
        analytic = conditioner(echoes, round(conditioner.duration / conditioner.interval))
        lines.append(analytic[np.argmax(np.abs(analytic).max(axis=(1, 2)))])  # its best channel
    if not lines:
        return None

    # Every candidate images the same travel times with the same aperture, so only focus differs.
    period = 1000 / frequency
    in_ground = conditioner.duration - 2 * settings.antenna_height / LIGHT_SPEED
    # When the ground wave comes, at the latest.
    direct = system.separation * _CANDIDATES[-1] ** 0.5 / LIGHT_SPEED
    times = np.arange(direct + 0.75 * period, in_ground, period / 4)[:240, None]
    if not times.size:
        return None
    typical = times * LIGHT_SPEED / 2 / TYPICAL_ROAD**0.5
    aperture = typical + settings.antenna_height + wavelength(frequency, TYPICAL_ROAD)
    alone = Bank(np.zeros(1, int), np.zeros(1), np.zeros(1))
    sharpness = np.zeros(len(_CANDIDATES))
    for index, candidate in enumerate(_CANDIDATES):
        optics = optics_of(system, candidate, frequency, settings)
        depths = np.sqrt((times * LIGHT_SPEED) ** 2 / candidate - system.separation**2) / 2
        projector = BackProjector(
            alone, system.step, conditioner.interval, optics, depths, aperture, alone.right
        )
        for line in lines:
            margins = ((0, max(projector.samples - len(line), 0)), (projector.halo,) * 2)
            image = projector(np.pad(line, margins)[None]).astype(np.float64)
            sharpness[index] += np.sqrt((image**8).sum())  # all but the brightest points vanish

    # Flat echoes brighten towards either extreme, so only a peak in between is a focus.
    peaks = {
        at: sharpness[at] / max(sharpness[:at].min(), sharpness[at + 1 :].min())
        for at in range(1, len(sharpness) - 1)
        if sharpness[at - 1] < sharpness[at] >= sharpness[at + 1]
    }
    best = max(peaks, key=peaks.__getitem__, default=0)
    if peaks.get(best, 0) < _CLEAR_PEAK:
        return None
    exact = best + parabola_vertex(*np.log(sharpness[best - 1 : best + 2]))
    return round(float(np.exp(np.interp(exact, range(len(sharpness)), np.log(_CANDIDATES)))), 1)
