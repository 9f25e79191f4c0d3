"""The echo of the ground's surface, which tells how high raised antennas are."""

from typing import NamedTuple

import numpy as np

from radar_despeckle.gpr.imaging.conditioning import parabola_vertex
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED

HIGHEST = 1.0
"""Metres up to which antennas are looked for."""
# As fractions of the strongest flat arrival:
_FAINTEST, _STRONG = 0.1, 0.2
_STEADY = 0.05  # antennas on the ground feel every change in it, and vary by 0.1 and more


class SurfaceEcho(NamedTuple):
    height: float
    """Metres, if the echo is the surface's."""
    clear: bool
    """Whether it is strong, alone and inverted, unlike ringing or most layers."""


def feels_the_ground(analytic: np.ndarray) -> bool:
    """Whether the strongest flat arrival varies along the line, as it does on the ground."""
    envelope = np.median(np.abs(analytic), axis=1)
    return bool(analytic[envelope.argmax()].std() > _STEADY * envelope.max())


def find_surface_echo(
    analytic: np.ndarray, interval: float, period: float, separation: float
) -> SurfaceEcho | None:
    """The strongest flat echo after the direct wave, if nothing before it varies along the line.

    `analytic` is one channel's sample x scan, with its background and without gain.
    """
    envelope = np.median(np.abs(analytic), axis=1)
    if not envelope.max() > 0:
        return None
    varying = analytic.std(axis=1) / envelope.max()
    envelope /= envelope.max()
    times = np.arange(len(envelope)) * interval
    after_direct = (times - separation / LIGHT_SPEED) / period
    possible = (after_direct > 0.8) & (times <= np.hypot(2 * HIGHEST, separation) / LIGHT_SPEED)
    possible[1:-1] &= (envelope[1:-1] > envelope[:-2]) & (envelope[1:-1] >= envelope[2:])
    possible[-1] = False
    peak = int(np.argmax(envelope * possible))
    if not possible[peak] or envelope[peak] < _FAINTEST:
        return None
    if varying[after_direct <= max(after_direct[peak] - 1.5, 0.1)].max() > _STEADY:
        return None
    others = envelope[(after_direct > 1.5) & (np.abs(times - times[peak]) > 1.5 * period)]
    clear = envelope[peak] >= max(_STRONG, 1.5 * others.max(initial=0))
    # Ground turns a pulse over. Each arrival's phase is read where its envelope peaks.
    direct = int(np.argmax(envelope * (after_direct < 0.5)))
    clear &= (analytic[peak] * analytic[direct].conj()).real.sum() < 0
    delay = (peak + parabola_vertex(*envelope[peak - 1 : peak + 2])) * interval
    height = np.sqrt((delay * LIGHT_SPEED) ** 2 - separation**2) / 2
    return SurfaceEcho(float(height), bool(clear))
