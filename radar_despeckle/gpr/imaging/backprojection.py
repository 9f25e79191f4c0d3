"""Back projection: each point is the sum of the echoes at its round-trip delays.

Scans are evenly spaced, so the delays depend only on offset and depth. One table of taps then
serves a whole lane, and each tap adds a contiguous run of scans to a run of points.
"""

import math
from dataclasses import dataclass

import numba
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.imaging.antennas import Bank
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED, air_gap, travel_time, wavelength
from radar_despeckle.gpr.threads import in_parallel

MAX_TAPS = 30_000_000
_PARTS = 8  # more than there are threads, since deep slices have more taps


@dataclass(frozen=True)
class Optics:
    """What decides the path and the width of a pulse."""

    permittivity: float
    frequency: float
    """MHz."""
    antenna_height: float = 0.0
    separation: float = 0.0

    @property
    def wavelength(self) -> float:
        """Metres, in the ground."""
        return wavelength(self.frequency, self.permittivity)

    def delay(self, along: np.ndarray, across: np.ndarray, depth: float) -> np.ndarray:
        """Round-trip nanoseconds to a point from antenna pairs whose midpoints lie so far off."""
        half = self.separation / 2
        reach = np.hypot(np.stack([along - half, along + half]), across[None])
        air = air_gap(self.antenna_height, self.frequency)
        legs = travel_time(reach, depth, air, self.permittivity)
        return legs.sum(axis=0) + 2 * (self.antenna_height - air) / LIGHT_SPEED

    def depth_at(self, delay: float) -> float:
        """How deep an echo from straight below lies."""
        depths = np.linspace(0, delay * LIGHT_SPEED / 2 / self.permittivity**0.5, 32)
        below = np.zeros(1)
        return float(np.interp(delay, [self.delay(below, below, z)[0] for z in depths], depths))


class BackProjector:
    """Focuses one bank: in 2D for a single channel, in 3D across an array.

    `depths` is slices x the depths that each slice averages; `aperture` is a radius for each.
    """

    def __init__(
        self,
        bank: Bank,
        step: float,
        interval: float,
        optics: Optics,
        depths: np.ndarray,
        aperture: np.ndarray,
        columns: np.ndarray,
    ) -> None:
        self.bank, self.columns = bank, columns
        """Metres right of the array's origin, for each column of the image."""
        self.halo = min(math.ceil(aperture.max() / step), 96 if bank.pitch else 384)
        """Scans needed either side of those to focus."""
        self._shape = depths.shape
        if depths.size * len(self.columns) * len(bank.right) * self.halo > 2 * MAX_TAPS:
            raise RadarError("the image is too deep for this array: give a smaller max_depth")

        shifts = np.arange(-self.halo, self.halo + 1)
        stagger = bank.forward - bank.forward.mean()
        # Most column-to-channel offsets repeat, so work each one out once.
        pairs = np.stack(np.broadcast_arrays(bank.right - self.columns[:, None], stagger), axis=-1)
        offsets, pair = np.unique(pairs.reshape(-1, 2).round(6), axis=0, return_inverse=True)
        pair = pair.reshape(pairs.shape[:2])
        along, across = np.broadcast_arrays(shifts * step + offsets[:, 1:], offsets[:, :1])

        taps, counts = [], []
        for depth, radius in zip(depths.flat, aperture.flat, strict=True):
            radius = max(min(radius, self.halo * step), bank.pitch, step)
            delay, weight = _delays(along, across, depth, radius, step, bank.pitch, optics)
            delay, weight = delay[pair] / interval, weight[pair]
            weight /= weight.sum(axis=(1, 2), keepdims=True)
            column, channel, shift = used = np.nonzero(weight)
            sample, fraction = np.divmod(delay[used], 1)
            shares = weight[used][:, None] * np.column_stack([1 - fraction, fraction])
            places = np.column_stack([bank.channels[channel], sample, shift])
            taps.append((places.astype(np.int32), shares.astype(np.float32)))
            counts.append(np.bincount(column, minlength=len(self.columns)))
        self._places, self._shares = map(np.concatenate, zip(*taps, strict=True))
        self._starts = np.concatenate([[0], np.cumsum(counts)])
        self.samples = int(self._places[:, 1].max()) + 2
        """Samples needed of each trace."""

    def __call__(self, analytic: np.ndarray, envelope: bool = True) -> np.ndarray:
        """Channel x sample x scan, with `halo` more scans each end, to scan x column x slice."""
        if analytic.shape[1] < self.samples or analytic.shape[0] <= self.bank.channels.max():
            raise ValueError(f"traces of the shape {analytic.shape} do not reach every tap")
        image = np.zeros(
            (self._shape[0], len(self.columns), analytic.shape[2] - 2 * self.halo), np.float32
        )
        pairs = np.ascontiguousarray(analytic, np.complex64).view(np.float32)
        within = self._shape[1]

        def focus(slices: slice) -> None:
            starts = self._starts[slices.start * within * len(self.columns) :]
            _sum_taps(pairs, self._places, self._shares, starts, within, envelope, image[slices])

        step = math.ceil(len(image) / _PARTS)
        in_parallel(focus, (slice(top, top + step) for top in range(0, len(image), step)))
        return np.ascontiguousarray(image.T)


def _delays(
    along: np.ndarray,
    across: np.ndarray,
    depth: float,
    radius: float,
    step: float,
    pitch: float,
    optics: Optics,
) -> tuple[np.ndarray, np.ndarray]:
    """Each antenna position's delay, and its weight in the sum."""
    delay = optics.delay(along, across, depth)
    weight = taper(np.hypot(along, across) / radius, 0.6, 1.0)
    # Where the delay changes by most of a period between neighbours, flat layers would alias.
    for aside, ahead in ((0, step), (pitch, 0)):
        change = optics.delay(along + ahead / 2, across + aside / 2, depth)
        change -= optics.delay(along - ahead / 2, across - aside / 2, depth)
        weight *= taper(np.abs(change) * optics.frequency / 1000, 0.4, 0.8)
    nearest = (np.abs(along) <= step / 2) & (np.abs(across) <= pitch * 0.75)
    return delay, np.where(nearest, np.maximum(weight, 0.1), weight * (weight > 0.05))


def taper(value: np.ndarray, full: float, none: float) -> np.ndarray:
    """1 up to `full`, falling smoothly to 0 at `none`."""
    return 0.5 + 0.5 * np.cos(np.pi * np.clip((value - full) / (none - full), 0, 1))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sum_taps(
    data: np.ndarray,
    places: np.ndarray,
    shares: np.ndarray,
    starts: np.ndarray,
    per_slice: int,
    envelope: bool,
    image: np.ndarray,
) -> None:
    slices, columns, scans = image.shape
    total = np.empty(2 * scans, np.float32)
    for depth in range(slices * per_slice):
        for column in range(columns):
            total[:] = 0
            first, last = starts[depth * columns + column], starts[depth * columns + column + 1]
            for tap in range(first, last):
                channel, sample, shift = places[tap]
                early, late = (
                    data[channel, sample, 2 * shift :],
                    data[channel, sample + 1, 2 * shift :],
                )
                of_early, of_late = shares[tap]
                for i in range(2 * scans):
                    total[i] += of_early * early[i] + of_late * late[i]
            row, share = image[depth // per_slice, column], np.float32(1 / per_slice)
            for i in range(scans):
                real, imaginary = total[2 * i], total[2 * i + 1]
                row[i] += share * (np.sqrt(real**2 + imaginary**2) if envelope else real)
