"""Choosing the permittivity and the antenna height: the ground that a survey is imaged with."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.imaging.antennas import GprSystem, scans_of
from radar_despeckle.gpr.imaging.backprojection import Optics
from radar_despeckle.gpr.imaging.conditioning import Conditioner, measure_frequency
from radar_despeckle.gpr.imaging.estimate import GIVEN, estimate_ground
from radar_despeckle.gpr.imaging.imager import Ground
from radar_despeckle.gpr.imaging.rays import wavelength
from radar_despeckle.gpr.limits import MAX_PERMITTIVITY
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import ImagingSettings

FOCUS, HEADER = "estimated from the focus", "from the header"
ASSUMED = "assumed"
TYPICAL_ROAD = 6.0
STRETCH = 512
"""Scans that are searched together for hyperbolas."""
_MAX_STRETCHES = 8
_TYPICAL_SEPARATION = 0.25  # wavelengths in air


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
    return choose_ground(system, settings, first_scans, stretches(), lines[0], slices)


def choose_ground(
    system: GprSystem,
    settings: ImagingSettings,
    first_scans: np.ndarray,
    stretches: Iterable[np.ndarray],
    header: Line | None = None,
    slices: int | None = None,
) -> Ground:
    """Fill in what the settings leave open. With no `slices`, there are 16 to a wavelength.

    `stretches` are runs of scans, read only if the permittivity or the height is not given.
    """
    frequency = settings.frequency or measure_frequency(first_scans, system.sample_interval)
    nominal = header and header.frequency or 0  # the ground lowers the one that is measured
    assumed = float(f"{_TYPICAL_SEPARATION * wavelength(max(frequency, nominal)):.2g}")
    antennas = system.assuming(assumed)
    duration = Conditioner(antennas, frequency, settings, first_scans).duration
    found = estimate_ground(antennas, frequency, settings, stretches, bool(system.separation))
    if settings.permittivity:
        permittivity, origin = settings.permittivity, GIVEN
    elif found.permittivity:
        permittivity, origin = found.permittivity, FOCUS
    elif header and header.permittivity and 1 < header.permittivity <= MAX_PERMITTIVITY:
        permittivity, origin = round(header.permittivity, 3), HEADER
    else:
        permittivity, origin = TYPICAL_ROAD, ASSUMED

    optics = Optics(permittivity, frequency, found.height, antennas.separation)
    deepest = optics.depth_at(duration)
    if deepest < optics.wavelength / 4:
        raise RadarError("the record ends above the ground; check antenna_height and time_zero")
    max_depth = settings.max_depth or float(f"{0.97 * deepest:.2g}")
    if not settings.max_depth and max_depth > deepest:
        max_depth = float(f"{0.99 * deepest:.3g}")
    slices = slices or min(max(round(16 * max_depth / optics.wavelength), 1), 4096)
    return Ground(
        permittivity,
        origin,
        frequency,
        max_depth,
        slices,
        antenna_height=found.height,
        height_origin=found.height_origin,
        assumed_separation=assumed,
        permittivity_error=found.error,
        evidence=found.evidence,
    )
