"""What runs along the track, such as a pipe, told apart from the background that it is part of.

The background is a running mean, so it holds the direct wave, ringing, flat layers and such pipes.
An array knows a pipe by its hyperbola across the channels. One channel can only tell that an echo
is missing a little farther on, which the radar's own never are.
"""

import numpy as np
from scipy import ndimage

from radar_despeckle.gpr.imaging.antennas import Bank, GprSystem
from radar_despeckle.gpr.imaging.backprojection import Optics, taper
from radar_despeckle.gpr.imaging.conditioning import Conditioner

_WIDE = 12  # channels, so that most of them miss any one pipe
_REACH = 35.0  # metres along which a narrower bank looks for ground without the echo
_MOST_VALUES = 2**23  # that are held ahead for this
_SEGMENTS = 4  # on either side, in the running mean


class Lengthwise:
    """Works at knots a fixed number of scans from the start of a run, wherever blocks begin."""

    def __init__(
        self, system: GprSystem, optics: Optics, step: float, scans: int, conditioner: Conditioner
    ) -> None:
        self._spacing = max(scans // (2 * _SEGMENTS), 1)
        self._period = 1000 / optics.frequency / conditioner.interval  # in samples
        below = np.zeros(1)
        surface = optics.delay(below, below, 0)[0] / conditioner.interval
        self._first_sample = surface + self._period
        self._wide = []
        self.narrow: list[int] = []
        """The channels that are in no wide bank."""
        for bank in system.banks():
            if len(bank.channels) >= _WIDE:
                self._wide.append(_CrossSection(bank, optics, conditioner, self._first_sample))
            else:
                self.narrow += bank.channels.tolist()
        reach = min(_REACH / step, _MOST_VALUES / system.samples / len(system.offsets))
        self._reach = round(reach / self._spacing) if self.narrow else 0
        self.margin = (self._reach + _SEGMENTS + 1) * self._spacing
        """Scans needed on either side."""

    def restore(
        self,
        analytic: np.ndarray,
        numbers: np.ndarray,
        scans: np.ndarray,
        first: int,
        conditioner: Conditioner,
    ) -> None:
        """Add it to `analytic`, the scans of these `numbers` with their background removed.

        `scans` are the raw ones, from number `first`.
        """
        end = first + len(scans)
        cuts = np.arange(-(-first // self._spacing) * self._spacing, end, self._spacing)
        knots = np.append(cuts, end)
        totals = np.zeros((len(knots), *scans.shape[1:]))
        for index, (start, stop) in enumerate(zip(cuts - first, knots[1:] - first, strict=True)):
            totals[index + 1] = totals[index] + scans[start:stop].sum(axis=0, dtype=np.float32)

        def means(at: np.ndarray, before: int, after: int) -> np.ndarray:
            low, high = np.clip(at - before, 0, len(cuts) - 1), np.clip(at + after, 1, len(cuts))
            mean = (totals[high] - totals[low]) / (knots[high] - knots[low])[:, None, None]
            return conditioner(mean.astype(np.float32), analytic.shape[1])

        place = np.interp(numbers, knots, np.arange(len(knots)))
        used = np.arange(int(place.min()), int(np.ceil(place.max())) + 1)
        kept = np.zeros((*analytic.shape[:2], len(used)), np.complex64)
        if self._wide:
            background = means(used, _SEGMENTS, _SEGMENTS)
            # The median of the four segments around, which a single short target does not move.
            each = means(np.arange(used[0] - 2, used[-1] + 2), 0, 1)
            nearby = _median(np.array([each[..., at : at + len(used)] for at in range(4)]))
            for section in self._wide:
                live = section.channels[~conditioner.dead[section.channels]]
                kept[live] = section.pipes(background, nearby, live)
        if self.narrow:
            background = means(np.arange(len(knots)), _SEGMENTS, _SEGMENTS)[self.narrow]
            kept[self.narrow] = self._passing(background)[..., used]

        # Interpolated by hand: after a matrix product, BLAS's threads spin on the other cores.
        before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
        share = (place - before).astype(np.float32)
        inside = ((numbers >= 0) & (numbers < end)).astype(np.float32)
        for own, at_knots in zip(analytic, kept, strict=True):
            rows = at_knots.any(axis=1)
            for knot, weight in ((before, 1 - share), (after, share)):
                own[rows] += at_knots[rows][:, knot - used[0]] * (weight * inside)

    def _passing(self, background: np.ndarray) -> np.ndarray:
        """The echoes that are several times weaker somewhere within reach."""
        strength = ndimage.uniform_filter1d(np.abs(background), round(self._period), axis=1)
        least = ndimage.minimum_filter1d(strength, 2 * self._reach + 1, axis=2, mode="nearest")
        late = (np.arange(background.shape[1])[:, None] - self._first_sample) / self._period
        return background * taper(least / (strength + 1e-12), 0.2, 0.4) * taper(-late, -1, 0)


class _CrossSection:
    """Every hyperbola that a pipe along the track could draw across one bank."""

    def __init__(
        self, bank: Bank, optics: Optics, conditioner: Conditioner, first_sample: float
    ) -> None:
        self.channels = bank.channels
        self._period = 1000 / optics.frequency / conditioner.interval
        places = np.linspace(bank.right[0], bank.right[-1], 4 * len(bank.right) - 3)
        across = bank.right - places[:, None]
        depths = np.arange(0, optics.depth_at(conditioner.duration), optics.wavelength / 8)
        delays = np.array([optics.delay(0 * across, across, depth) for depth in depths])
        delays = delays.reshape(-1, len(bank.right)) / conditioner.interval
        steep = np.abs(across) > (depths + optics.antenna_height + bank.pitch)[:, None, None]
        late = delays.min(axis=1) > first_sample
        self._samples = np.rint(delays[late]).astype(int)  # apex x channel
        self._heard = ~steep.reshape(delays.shape)[late]
        self._top = self._samples.argmin(axis=1), self._samples.min(axis=1)

    def pipes(self, background: np.ndarray, nearby: np.ndarray, live: np.ndarray) -> np.ndarray:
        """Their echoes in the `live` channels: channel x sample x knot, like the means given."""
        if not live.size:
            return background[live]
        own, local = (mean[self.channels] - _median(mean[live]) for mean in (background, nearby))
        strength, last = np.abs(own), own.shape[1] - 1
        channel, sample = self._top[0], np.minimum(self._top[1], last)
        # Each channel rings in its own way, so a pipe must stand out from the others.
        bright = strength > 3 * np.median(strength, axis=0)
        apex, knot = np.nonzero(bright[channel, sample])

        is_live = np.isin(self.channels, live)
        heard = self._heard[apex] & is_live & (self._samples[apex] <= last)
        taps = np.arange(len(own)), np.minimum(self._samples[apex], last), knot[:, None]
        echoes = own[taps] * heard
        energy = np.maximum(heard.sum(axis=1), 5) * (np.abs(echoes) ** 2).sum(axis=1)
        semblance = np.abs(echoes.sum(axis=1)) ** 2 / (energy + 1e-30)
        found = semblance > 0.4
        mask = np.zeros(own.shape, np.float32)
        weights = taper(-semblance[found, None], -0.6, -0.4) * heard[found]
        np.maximum.at(mask, (taps[0], taps[1][found], taps[2][found]), weights)
        mask = ndimage.maximum_filter1d(mask, round(1.5 * self._period) | 1, axis=1)
        mask = ndimage.uniform_filter1d(mask, round(self._period / 2) | 1, axis=1)
        # Channels lie farther apart than scans, so they focus a pipe only half as brightly. The
        # second half comes from close by, or the pipe would run on past its ends.
        return (mask * (own + local))[is_live]


def _median(values: np.ndarray) -> np.ndarray:
    """Along the first axis, of the real and of the imaginary parts."""
    pairs = np.sort(np.ascontiguousarray(values, np.complex64).view(np.float32), axis=0)
    return ((pairs[(len(pairs) - 1) // 2] + pairs[len(pairs) // 2]) / 2).view(np.complex64)
