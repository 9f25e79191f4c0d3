"""What an array hears over a road: single scattering along refracted rays."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import fft

from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED, travel_time
from radar_despeckle.gpr.simulator.noise import Noise, standard_noise
from radar_despeckle.gpr.simulator.road import Road

_DIRECT_WAVE = 12_000  # counts
_BLOCK = 128  # scans that are simulated together, whichever of them are asked for
_REACH, _DEEPEST, _TABLE_STEP = 1.2, 1.5, 0.005  # metres


@dataclass(frozen=True)
class Array:
    """By default 1.5 m wide, for roads."""

    channels: int = 22
    pitch: float = 0.071
    samples: int = 256
    sample_interval: float = 0.078125
    frequency: float = 1200.0
    height: float = 0.0
    separation: float = 0.06
    forward: tuple[float, ...] = (0.0,)
    """Metres ahead, for each channel or for all."""
    noise: Noise = "gaussian"
    noise_level: float = 0.002
    """Its standard deviation, as a fraction of the direct wave."""

    @property
    def offsets(self) -> np.ndarray:
        right = (np.arange(self.channels) - (self.channels - 1) / 2) * self.pitch
        return np.column_stack([right, np.broadcast_to(self.forward, self.channels)])


class SimulatedTraces:
    """Scan x channel x sample int16, simulated when sliced, so a survey of any length fits.

    Each channel has a gain, a delay and a wow of its own, as real ones do.
    """

    def __init__(
        self,
        road: Road,
        array: Array,
        station: np.ndarray,
        position: np.ndarray,
        heading: np.ndarray,
        seed: int,
    ) -> None:
        self._road, self._array, self._seed = road, array, seed
        self._station, self._position, self._heading = station, position, heading
        self.shape = (len(station), array.channels, array.samples)
        reach = np.arange(0, _REACH + 2 * _TABLE_STEP, _TABLE_STEP)
        self._depths = np.arange(0, _DEEPEST, _TABLE_STEP)
        self._times = np.array(
            [travel_time(reach, z, array.height, road.permittivity) for z in self._depths]
        )
        rng = np.random.default_rng(array.channels)
        gain = rng.uniform(0.7, 1.3, (array.channels, 1)) * _DIRECT_WAVE
        period = 1000 / array.frequency
        delay = period * rng.uniform(1.6, 2.0, (array.channels, 1))
        # Echoes are spikes, shaped into Ricker pulses in the frequency domain.
        self._length = fft.next_fast_len(array.samples + round(4 * period / array.sample_interval))
        gigahertz = fft.rfftfreq(self._length, array.sample_interval)
        ricker = (gigahertz * period) ** 2 * np.exp(-((gigahertz * period) ** 2))
        ricker /= fft.irfft(ricker, self._length)[0]
        self._pulse = (gain * ricker * np.exp(-2j * np.pi * gigahertz * delay)).astype(np.complex64)
        decay = np.exp(-np.arange(array.samples) / array.samples * 2)
        self._wow = (gain * rng.uniform(-0.05, 0.05, gain.shape) * decay).astype(np.float32)
        self._cached = (-1, np.zeros(0))

    def __getitem__(self, scans: slice) -> np.ndarray:
        start, stop, _ = scans.indices(self.shape[0])
        parts: list[np.ndarray] = [np.zeros((0, *self.shape[1:]), np.int16)]
        for first in range(start - start % _BLOCK, stop, _BLOCK):
            if self._cached[0] != first:
                self._cached = first, self._simulate(first)
            parts.append(self._cached[1][max(start - first, 0) : stop - first])
        return np.concatenate(parts)

    def _simulate(self, first: int) -> np.ndarray:
        road, array, scans = self._road, self._array, slice(first, first + _BLOCK)
        facing = np.exp(1j * self._heading[scans, None])
        right, forward = array.offsets.T
        middle = self._position[scans, None] + (forward - 1j * right) * facing
        on_road = (middle - road.place(self._station[scans, None])) * np.exp(
            -1j * road.heading_at(self._station[scans, None])
        )
        station, offset = self._station[scans, None] + on_road.real, -on_road.imag

        spikes = np.zeros((*middle.shape, array.samples + 1), np.float32)
        below = 2 * self._times[:, round(array.separation / 2 / _TABLE_STEP)]
        flat = [(np.full(middle.shape, array.separation / LIGHT_SPEED), 1.0)]
        if array.height > 0:  # the surface reflection
            flat.append((np.full(middle.shape, below[0]), -0.4))
        for layer in road.layers:
            depth = layer.depth_at(station, offset)
            flat.append((np.interp(depth, self._depths, below), layer.reflection))
        for delay, strength in flat:
            sample, share = np.divmod(np.minimum(delay / array.sample_interval, array.samples), 1)
            for index, weight in ((sample, 1 - share), (sample + 1, share)):
                index = np.minimum(index, array.samples).astype(int)
                spikes[(*np.indices(index.shape), index)] += strength * weight

        near = np.searchsorted(road.scatterers[:, 0], [station.min() - 2, station.max() + 2])
        _scatter(
            road.scatterers[slice(*near)],
            middle,
            facing[:, 0] * array.separation / 2,
            self._times / array.sample_interval,
            array.height,
            spikes,
        )
        spectra = fft.rfft(spikes[..., :-1], self._length) * self._pulse
        traces = fft.irfft(spectra, self._length)[..., : array.samples] + self._wow
        rng = np.random.default_rng([self._seed, first])
        traces += array.noise_level * _DIRECT_WAVE * standard_noise(array.noise, traces.shape, rng)
        return np.rint(traces).clip(-32768, 32767).astype(np.int16)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _scatter(
    scatterers: np.ndarray,
    middle: np.ndarray,
    half_separation: np.ndarray,
    times: np.ndarray,
    height: float,
    spikes: np.ndarray,
) -> None:
    for _, east, north, depth, strength in scatterers:
        row, deeper = divmod(min(max(depth / _TABLE_STEP, 0), len(times) - 2), 1)
        one_way = times[int(row)] * (1 - deeper) + times[int(row) + 1] * deeper
        drop = depth + height + 0.05
        reach = min(2 * drop, _REACH)
        for scan in range(middle.shape[0]):
            for channel in range(middle.shape[1]):
                away = complex(east, north) - middle[scan, channel]
                aside = away.real**2 + away.imag**2
                if aside > reach**2:
                    continue
                delay = 0.0
                for leg in (away - half_separation[scan], away + half_separation[scan]):
                    place = min(np.sqrt(leg.real**2 + leg.imag**2), _REACH) / _TABLE_STEP
                    cell = int(place)
                    delay += one_way[cell] + (place - cell) * (one_way[cell + 1] - one_way[cell])
                sample = int(delay)
                if sample + 1 < spikes.shape[2]:
                    beam = drop**2 / (drop**2 + aside) * (1 - aside / reach**2)
                    echo = 0.03 * strength * beam / np.sqrt(drop**2 + aside)
                    spikes[scan, channel, sample] += echo * (sample + 1 - delay)
                    spikes[scan, channel, sample + 1] += echo * (delay - sample)
