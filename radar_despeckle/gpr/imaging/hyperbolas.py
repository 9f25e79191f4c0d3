"""Finding the hyperbolas of one channel, and measuring how steeply each falls away."""

from typing import NamedTuple

import numba
import numpy as np
from scipy import ndimage

from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED

_SHAPES = np.geomspace(1, 100, 33)  # the permittivities that straight rays would need
_FLANK = 4, 24  # the fewest and the most scans that are read on either side of an apex
_SEMBLANCE = 0.6  # how alike the echoes along a hyperbola must be, out of 1
_CLEAN = 0.75
_SHALLOW = 3  # periods
_SLOWEST_TURN = 0.2  # radians a sample, a third of the pulse's
_CHANCE = 1e-9  # that noise at one apex passes for one
_MOST = 12  # hyperbolas in a stretch
_ROWS = 400  # of apexes, a fifth of a period apart


class Hyperbola(NamedTuple):
    delay: float
    """Nanoseconds from time zero to the apex."""
    reach: float
    """Metres from the apex to where the flanks were measured."""
    moveout: float
    """Nanoseconds by which the echo is later there."""
    clean: bool
    """Whether it is so even that it cannot be layers which meet by chance."""
    unbent: bool
    """Whether it is a true hyperbola far out, where rays through air would flatten it."""


class _Apex(NamedTuple):
    periods: float
    scan: int
    flank: int
    brightness: float


def find_hyperbolas(
    echoes: np.ndarray, interval: float, step: float, period: float
) -> list[Hyperbola]:
    """The brightest whole hyperbolas in analytic `echoes`, sample x scan, with no background."""
    rows = np.arange(round(0.75 * period / interval), len(echoes), 2)[:_ROWS]
    if not rows.size:
        return []
    # Every shape is followed to the same moveout, so that a flat echo fits none of them.
    delays = rows * interval
    moveout = np.clip(0.3 * delays, 0.7 * period, 1.5 * period)
    reach = np.sqrt((delays + moveout) ** 2 - delays**2) * LIGHT_SPEED / 2
    flanks = np.rint(reach / np.sqrt(_SHAPES[:, None]) / step).astype(np.int64)
    slowness = 2 * np.sqrt(_SHAPES) * step / LIGHT_SPEED / interval
    echoes = np.ascontiguousarray(echoes, np.complex64)
    brightness, semblance, shape = _stack(echoes, rows, slowness, flanks)

    peaks = (semblance > _SEMBLANCE) & (brightness == ndimage.maximum_filter(brightness, (7, 5)))
    # Over a few scans noise lines up too, so a narrow one must be bright or very even.
    read = 2 * np.minimum(np.take_along_axis(flanks.T, shape, axis=1), _FLANK[1])
    usual = np.median(np.abs(echoes[rows]), axis=1, keepdims=True)
    peaks &= (brightness > 3 * usual) | (np.abs(1 - semblance) ** (read - 1) < _CHANCE)
    places = np.argwhere(peaks)[np.argsort(-brightness[peaks], kind="stable")]
    found: list[Hyperbola] = []
    taken = np.zeros(peaks.shape, bool)
    apexes: list[_Apex] = []
    for row, scan in places:
        if taken[row, scan]:
            continue
        index = shape[row, scan]
        flank = flanks[index, row]
        taken[max(row - 7, 0) : row + 8, max(scan - flank, 0) : scan + flank + 1] = True
        apex = _Apex(delays[row] / period, scan, flank, brightness[row, scan])
        if _is_multiple(apex, apexes):
            continue
        apexes.append(apex)
        curve = _refine(echoes, rows[row], scan, flank, slowness[index])
        if curve and (moveouts := _moveouts(echoes, *curve, scan, flank)):
            # A shallow one's top is also shaped by the target's width and the antennas' separation.
            farthest = flank * (2 if apex.periods < _SHALLOW else 0.95)
            if within := [aside for aside in moveouts if aside < farthest]:
                found.append(
                    Hyperbola(
                        curve[0] * interval,
                        max(within) * step,
                        moveouts[max(within)] * interval,
                        clean=bool(semblance[row, scan] > _CLEAN),
                        unbent=_is_unbent(curve[0], moveouts),
                    )
                )
        if len(found) == _MOST:
            break
    return found


def _is_multiple(apex: _Apex, others: list[_Apex]) -> bool:
    """Whether it could have bounced off two far brighter targets, or twice off one."""
    delays = [
        other.periods
        for other in others
        if other.brightness > 3 * apex.brightness and abs(other.scan - apex.scan) <= apex.flank
    ]
    return any(abs(one + other - apex.periods) < 0.6 for one in delays for other in delays)


def _read(echoes: np.ndarray, samples: np.ndarray, scans: np.ndarray) -> np.ndarray:
    early = np.minimum(samples.astype(int), len(echoes) - 2)
    before, after = echoes[early, scans], echoes[early + 1, scans]
    return before + (samples - early) * (after - before)


def _refine(
    echoes: np.ndarray, row: int, scan: int, flank: int, slowness: float
) -> tuple[float, float] | None:
    """The apex's sample and the flanks' samples a scan, or None if no one shape fits best."""
    offsets = np.arange(-flank, flank + 1)

    def stacked(apexes: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        samples = np.hypot(apexes[:, None], slopes[:, None] * offsets)
        return np.abs(_read(echoes, samples, scan + offsets).sum(axis=1))

    slopes = slowness * np.geomspace(0.8, 1.25, 19)
    best = int(stacked(np.array([row]), slopes).argmax())
    if not 0 < best < len(slopes) - 1:
        return None
    # The curvature is known by now, so a later apex goes with steeper flanks.
    apexes = row + np.linspace(-2, 2, 17)
    slopes = slopes[best] * np.sqrt(apexes / row)
    best = int(stacked(apexes, slopes).argmax())
    return float(apexes[best]), float(slopes[best])


def _is_unbent(apex: float, moveouts: dict[float, float]) -> bool:
    near, far = min(moveouts), max(moveouts)
    inner, outer = (((apex + moveouts[at]) ** 2 - apex**2) / at**2 for at in (near, far))
    return bool(far > 1.8 * near and outer > 0.98 * inner)


def _moveouts(
    echoes: np.ndarray, apex: float, slope: float, scan: int, flank: int
) -> dict[float, float]:
    """Samples of moveout by scans aside, from the phase, wherever both flanks are clear."""

    def along(offsets: np.ndarray, later: float = 0.0) -> np.ndarray:
        return _read(echoes, np.hypot(apex, slope * offsets) + later, scan + offsets)

    middle = np.arange(-(flank // 5), flank // 5 + 1)
    top = along(middle).mean()
    turn = np.angle(along(middle, 0.5).mean() * along(middle, -0.5).mean().conj())
    moveouts: dict[float, float] = {}
    if turn < _SLOWEST_TURN:  # echoes cancel here, and the phase says nothing of the delay
        return moveouts
    for reach in np.rint(flank * np.arange(0.75, 2, 0.25)).astype(int):
        inside = reach <= scan < echoes.shape[1] - reach
        if not inside or np.hypot(apex, slope * reach) > len(echoes) - 2:
            continue
        offsets = np.arange(int(0.75 * reach), reach + 1)
        flanks = np.array([along(-offsets), along(offsets)]) / top
        means = flanks.mean(axis=1)
        clear = np.abs(means) ** 2 > 0.7 * (np.abs(flanks) ** 2).mean(axis=1)
        if (clear & (np.abs(means) > 0.15) & (means.real > 0)).all():
            aside = float(offsets.mean())
            moveouts[aside] = np.hypot(apex, slope * aside) - apex - np.angle(means).mean() / turn
    return {aside: moveout for aside, moveout in moveouts.items() if moveout > 0}


@numba.njit(cache=True, nogil=True, fastmath=True)
def _stack(
    echoes: np.ndarray, rows: np.ndarray, slowness: np.ndarray, flanks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each apex, the shape that fits best: its mean echo, its semblance and its index.

    The semblance is that of the worse flank, since a dipping layer fits the other.
    """
    samples, scans = echoes.shape
    real, imaginary = echoes.real.copy(), echoes.imag.copy()
    brightness = np.zeros((len(rows), scans), np.float32)
    semblance, best = np.zeros_like(brightness), np.zeros(brightness.shape, np.int64)
    for shape in range(len(slowness)):
        for index, row in enumerate(rows):
            flank = flanks[shape, index]
            width = scans - 2 * flank
            if flank < _FLANK[0] or width < 1:
                continue
            if np.hypot(row, slowness[shape] * flank) > samples - 2:
                continue
            sums, count = np.zeros((2, 3, width), np.float32), 0
            for offset in range(flank, 0, -((flank - 1) // _FLANK[1] + 1)):
                sample = int(np.hypot(row, slowness[shape] * offset) + 0.5)
                count += 1
                for side in range(2):
                    first = flank + (2 * side - 1) * offset
                    a, b, total = real[sample, first:], imaginary[sample, first:], sums[side]
                    for i in range(width):
                        total[0, i] += a[i]
                        total[1, i] += b[i]
                        total[2, i] += a[i] ** 2 + b[i] ** 2
            left, right = sums[0], sums[1]
            for i in range(width):
                both = (left[0, i] + right[0, i]) ** 2 + (left[1, i] + right[1, i]) ** 2
                energy = count * max(left[2, i], right[2, i]) + np.float32(1e-30)
                alike = both / (4 * energy)
                if alike > semblance[index, flank + i]:
                    semblance[index, flank + i], best[index, flank + i] = alike, shape
                    brightness[index, flank + i] = np.sqrt(both) / (2 * count)
    return brightness, semblance, best
