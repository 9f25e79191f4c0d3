"""What a survey's own echoes say of the antenna height and the permittivity, if anything."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.imaging.conditioning import Conditioner
from radar_despeckle.gpr.imaging.hyperbolas import Hyperbola, find_hyperbolas
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED, wavelength
from radar_despeckle.gpr.imaging.surface import SurfaceEcho, feels_the_ground, find_surface_echo
from radar_despeckle.gpr.imaging.velocity_fit import PERMITTIVITIES, Fit, fit_hyperbolas
from radar_despeckle.gpr.settings import ImagingSettings

GIVEN, SURFACE, HYPERBOLAS = "given", "from the surface echo", "from the hyperbolas"
NO_GAP = "no air gap shows"
MAX_ERROR = 0.15
"""The largest standard error, as a fraction, with which a permittivity is still used."""
_CHANNELS = 3  # of an array, in each stretch
_MOST_HYPERBOLAS = 96
_LEAST_ERROR = 0.05  # for the targets' own width, and ground that is not uniform
_TIME_ZERO_ERROR = 0.1  # periods
_MOVEOUT_ERROR = 0.03  # that all share, as when they lie a little aside or askew
# The pair may lie along the track, which flattens a hyperbola's top, or across it, which does not.
_SLANT = 0.5**0.5
_FITTED_HEIGHT_ERROR = 0.11  # for the centimetre by which a height without an echo is off
_DRIEST = 3.0  # below ice and dry sand, air that went unnoticed is likelier than such ground


class Estimate(NamedTuple):
    height: float
    height_origin: str
    permittivity: float | None = None
    error: float | None = None
    evidence: str = ""


class _Stretch(NamedTuple):
    analytic: np.ndarray
    """One channel's sample x scan, without gain."""
    interval: float


def estimate_ground(
    system: GprSystem,
    frequency: float,
    settings: ImagingSettings,
    stretches: Iterable[np.ndarray],
    separation_known: bool,
) -> Estimate:
    if settings.permittivity and settings.antenna_height >= 0:
        return Estimate(settings.antenna_height, GIVEN)
    period = 1000 / frequency
    lines = list(_channels(system, frequency, settings, stretches))
    if settings.antenna_height >= 0:
        echo, plain = None, Estimate(settings.antenna_height, GIVEN)
    else:
        echo = _common([find_surface_echo(*line, period, system.separation) for line in lines])
        plain = Estimate(echo.height, SURFACE) if echo and echo.clear else Estimate(0.0, NO_GAP)
        if echo and not echo.clear:
            plain = Estimate(0.0, f"though a flat echo may be the surface, {echo.height:g} m down")
    if settings.permittivity and not echo:
        return plain
    hyperbolas = _hyperbolas(lines, system.step, period) if system.step else []
    if not hyperbolas:
        cause = "no whole hyperbola was found" if system.step else "no wheel spaced the scans"
        return plain if settings.permittivity else plain._replace(evidence=cause)

    heights, odds = _heights(settings, echo, wavelength(frequency))
    fit = fit_hyperbolas(hyperbolas, heights, odds, frequency, _SLANT * system.separation)
    enough = len(fit.agreeing) >= 4 or any(one.clean for one in fit.agreeing)
    agreed = enough and 2 * len(fit.agreeing) > len(hyperbolas)
    found = plain
    if agreed and settings.antenna_height < 0:
        at_echo = echo and abs(fit.height - echo.height) < wavelength(frequency) / 8
        origin = NO_GAP if not fit.height else SURFACE if at_echo else HYPERBOLAS
        found = Estimate(round(fit.height, 3), origin)
    if settings.permittivity:
        return found

    count = f"{len(hyperbolas)} hyperbola{'s' * (len(hyperbolas) > 1)}"
    if not agreed:
        return plain._replace(evidence=f"of {count}, too few are clear and agree")
    error = _error(fit, frequency, system.separation, separation_known)
    if found.height_origin == HYPERBOLAS:
        error = math.hypot(error, _FITTED_HEIGHT_ERROR)
    rough = f"{count} would give {fit.permittivity:.2g}"
    if error > MAX_ERROR:
        cause = f"{rough}, but only to within {math.ceil(100 * error)}%"
    elif fit.permittivity < _DRIEST and settings.antenna_height < 0:
        cause = f"{rough}, as raised antennas do"
    elif found.height_origin == NO_GAP and _could_hide_air(fit, lines):
        cause = f"{rough}, if antenna_height were 0"
    else:
        return found._replace(
            permittivity=round(fit.permittivity, 1),
            error=math.ceil(10 * error * fit.permittivity) / 10,
            evidence=f"{len(fit.agreeing)} of {count}",
        )
    return found._replace(evidence=cause)


def _channels(
    system: GprSystem, frequency: float, settings: ImagingSettings, stretches: Iterable[np.ndarray]
) -> Iterator[_Stretch]:
    """A few channels of each stretch, spread across the array."""
    for traces in stretches:
        traces = traces[np.ptp(traces, axis=2).any(axis=1)]
        if not len(traces):
            continue
        live = np.flatnonzero(~Conditioner(system, frequency, settings, traces).dead)
        if not live.size:
            continue
        chosen = [part[len(part) // 2] for part in np.array_split(live, min(_CHANNELS, live.size))]
        traces = traces[:, chosen].astype(np.float32)
        conditioner = Conditioner(system, frequency, settings.changed(gain=0.0), traces)
        for analytic in conditioner(traces, round(conditioner.duration / conditioner.interval)):
            yield _Stretch(analytic, conditioner.interval)


def _common(echoes: list[SurfaceEcho | None]) -> SurfaceEcho | None:
    """The echo that most stretches show at one height."""
    seen = [echo for echo in echoes if echo]
    if not seen:
        return None
    height = float(np.median([echo.height for echo in seen]))
    alike = [echo.clear for echo in seen if abs(echo.height / height - 1) < 0.2]
    if 2 * len(alike) <= len(echoes):
        return None
    return SurfaceEcho(round(height, 3), 2 * sum(alike) > len(echoes))


def _hyperbolas(lines: list[_Stretch], step: float, period: float) -> list[Hyperbola]:
    found = []
    for analytic, interval in lines:
        # The median, since a bright target would leave a flat ghost in the mean of a short line.
        real, imaginary = np.median([analytic.real, analytic.imag], axis=2, keepdims=True)
        gain = 1 + np.arange(len(analytic))[:, None] * interval / period
        found += find_hyperbolas((analytic - real - 1j * imaginary) * gain, interval, step, period)
    return found[:: len(found) // _MOST_HYPERBOLAS + 1]


def _heights(
    settings: ImagingSettings, echo: SurfaceEcho | None, in_air: float
) -> tuple[np.ndarray, np.ndarray]:
    """The antenna heights to try, and the odds of each with each permittivity."""
    odds = {max(settings.antenna_height, 0.0): 1.0}
    if settings.antenna_height < 0 and not settings.permittivity:
        # So low, the surface echo can hide in the direct wave.
        odds |= dict.fromkeys(in_air * np.linspace(0.11, 0.8, 16), 0.002)
    if echo:
        # The direct wave's tail shifts an echo that lies in it.
        sigma = in_air * (0.04 if echo.height < 0.8 * in_air else 0.01)
        for off in (0,) if settings.permittivity else np.linspace(-2, 2, 9):
            odds[echo.height + off * sigma] = (5 if echo.clear else 0.1) * math.exp(-(off**2) / 2)
    likely = np.ones(len(PERMITTIVITIES))
    if settings.permittivity:
        likely = np.exp(-((np.log(PERMITTIVITIES / settings.permittivity) / 0.2) ** 2) / 2)
    return np.array([*odds]), np.outer([*odds.values()], likely)


def _could_hide_air(fit: Fit, lines: list[_Stretch]) -> bool:
    """At one depth, only their far flanks tell a small gap from a lower permittivity."""
    delays = [one.delay for one in fit.agreeing]
    coupled = 2 * sum(feels_the_ground(line.analytic) for line in lines) > len(lines)
    unbent = 2 * sum(one.unbent for one in fit.agreeing) > len(delays)
    return max(delays) < 1.3 * min(delays) and not coupled and not unbent


def _error(fit: Fit, frequency: float, separation: float, separation_known: bool) -> float:
    """One standard error: the fit's own, with those that all the hyperbolas share."""

    def refit(later: float = 0, steeper: float = 0, apart: float = _SLANT) -> float:
        changed = [
            one._replace(delay=one.delay + later, moveout=one.moveout * (1 + steeper))
            for one in fit.agreeing
        ]
        height = np.array([fit.height])
        other = fit_hyperbolas(changed, height, np.ones(1), frequency, apart * separation)
        return math.log(other.permittivity)

    others = [
        refit(later=_TIME_ZERO_ERROR * 1000 / frequency),
        refit(steeper=_MOVEOUT_ERROR),
        refit(apart=_SLANT * (1 + 3**-0.5) ** 0.5),  # its square is anywhere from 0 to 1
    ]
    if not separation_known:  # time zero was taken from the direct wave, so it moves too
        others.append(refit(later=-separation / 3 / LIGHT_SPEED, apart=_SLANT * 2 / 3))
    return math.hypot(fit.spread, _LEAST_ERROR, *np.subtract(others, refit()))
