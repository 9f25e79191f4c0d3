"""Raw traces to analytic ones that start at time zero, with clutter gone and channels alike."""

import cv2
import numba
import numpy as np
from scipy import fft

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.gpr.threads import in_parallel

_CALIBRATION_SCANS = 64
_CHUNK_VALUES = 2**17  # conditioned at a time, to stay in the cache
_SAMPLES_PER_PERIOD = 10  # after conditioning; linear interpolation then loses under 5%
_DEAD_CHANNEL = 0.05  # of the median channel's strength


def measure_frequency(traces: np.ndarray, sample_interval: float) -> float:
    """The pulse's centre frequency in MHz, to two digits."""
    traces = _first_signals(traces).astype(np.float64)
    length = 4 * traces.shape[2]
    frequencies = 1000 * fft.rfftfreq(length, sample_interval)
    spectra = fft.rfft(traces - traces.mean(axis=2, keepdims=True), length)
    # Weighting by frequency keeps the wow from passing for the pulse.
    power = (np.abs(spectra) ** 2).mean(axis=(0, 1)) * frequencies
    power[frequencies > frequencies[-1] / 1.5] = 0
    if not power.max() > 0:
        raise RadarError("the first scans are blank; give frequency if later ones are not")
    band = np.maximum(power - power.max() / 2, 0)
    return float(f"{np.average(frequencies, weights=band):.2g}")


def remove_background(traces: np.ndarray, scans: int, start: int, stop: int) -> np.ndarray:
    """`traces[start:stop]` less the mean of the `scans` around each, channel by channel."""
    flat = np.require(traces, np.float32, ["C", "W"]).reshape(len(traces), -1)
    echoes = flat[start:stop].copy()
    if scans:
        _subtract_means(flat, scans // 2, start, echoes)
    return echoes.reshape(-1, *traces.shape[1:])


@numba.njit(cache=True, nogil=True)
def _subtract_means(flat: np.ndarray, half: int, start: int, echoes: np.ndarray) -> None:
    total, low, high = np.zeros(flat.shape[1]), max(start - half, 0), max(start - half, 0)
    for row in range(len(echoes)):
        while high < min(start + row + half + 1, len(flat)):
            total += flat[high]
            high += 1
        while low < start + row - half:
            total -= flat[low]
            low += 1
        share = 1 / (high - low)
        for i in range(len(total)):
            echoes[row, i] -= total[i] * share


class Conditioner:
    """Time zero, dewow, band-pass, gain and equalisation, calibrated on a line's first scans.

    Amplitudes come out as fractions of the strongest arrival, usually the direct wave, so that
    lanes recorded at different gains match.
    """

    def __init__(
        self,
        system: GprSystem,
        frequency: float,
        settings: ImagingSettings,
        first_scans: np.ndarray,
    ) -> None:
        period = 1000 / frequency
        period_samples = period / system.sample_interval
        if not 2 <= period_samples <= system.samples:
            raise RadarError(
                f"{system.samples} samples {system.sample_interval:g} ns apart cannot hold a pulse "
                f"of {frequency:g} MHz; check frequency and the sample interval"
            )
        self._wow_samples = round(2 * period_samples) | 1 if settings.dewow else 0
        self._padded = fft.next_fast_len(system.samples + round(3 * period_samples), real=True)
        self._length = fft.next_fast_len(round(self._padded / period_samples * _SAMPLES_PER_PERIOD))
        self.interval = self._padded * system.sample_interval / self._length
        """Nanoseconds between the samples that come out."""

        gigahertz = fft.rfftfreq(self._padded, system.sample_interval)[: self._length // 2]
        band = _band_pass(gigahertz * period, settings.low_cut, settings.high_cut)
        self._filter = band.astype(np.complex64)
        times = np.arange(self._length) * self.interval
        record = system.samples * system.sample_interval
        analytic = self._analytic(_first_signals(first_scans).astype(np.float32))
        envelope = np.sqrt((np.abs(analytic).astype(float) ** 2).mean(axis=0))[:, times < record]

        strength = envelope.max(axis=1)
        self.dead = strength <= _DEAD_CHANNEL * np.median(strength)
        """Which channels are too weak to use."""
        if settings.time_zero > record - period:
            raise RadarError(f"time_zero = {settings.time_zero:g}, but the record is {record:g} ns")
        if settings.time_zero >= 0:
            self.time_zero = np.full(len(envelope), settings.time_zero)
        else:
            arrivals = np.array([_first_peak(channel) for channel in envelope]) * self.interval
            self.time_zero = arrivals - system.separation / LIGHT_SPEED
        self.duration = float(record - np.median(self.time_zero))
        """Nanoseconds of record after time zero."""

        if not settings.equalise:
            strength = np.full_like(strength, np.median(strength))
        scale = np.divide(1, strength, out=np.zeros_like(strength), where=~self.dead)
        shift = np.exp(2j * np.pi * gigahertz * self.time_zero[:, None])
        self._filter = (band * shift * scale[:, None]).astype(np.complex64)
        recorded = times < record - self.time_zero[:, None]
        self._gain = (recorded * (1 + times / period) ** settings.gain).astype(np.float32)

    def __call__(self, traces: np.ndarray, samples: int) -> np.ndarray:
        """Scan x channel x sample floats to channel x sample x scan complex, `samples` long."""
        result = np.zeros((traces.shape[1], samples, len(traces)), np.complex64)
        step = max(_CHUNK_VALUES // (traces.shape[1] * traces.shape[2]), 1)

        def condition(start: int) -> None:
            analytic = self._analytic(traces[start : start + step])[..., :samples]
            analytic *= self._gain[:, :samples]
            result[:, : self._length, start : start + step] = analytic.transpose(1, 2, 0)

        in_parallel(condition, range(0, len(traces), step))
        return result

    def _analytic(self, traces: np.ndarray) -> np.ndarray:
        if self._wow_samples:
            flat = np.ascontiguousarray(traces).reshape(-1, traces.shape[2])
            wow = cv2.blur(flat, (self._wow_samples, 1), borderType=cv2.BORDER_REFLECT)
            traces = (flat - wow).reshape(traces.shape)
        spectra = fft.rfft(traces, self._padded)[..., : self._filter.shape[-1]]
        return fft.ifft(spectra * self._filter, self._length, overwrite_x=True)


def _first_signals(traces: np.ndarray) -> np.ndarray:
    """The scans to calibrate on. Some radars begin with blank ones."""
    live = np.flatnonzero(np.ptp(traces, axis=2).any(axis=1))
    return traces[live[:_CALIBRATION_SCANS]] if live.size else traces[:1]


def _band_pass(frequency: np.ndarray, low: float, high: float) -> np.ndarray:
    """Half amplitude at each edge, with slopes gentle enough not to ring."""
    rise = np.clip(frequency / low - 0.5, 0, 1) if low else np.ones_like(frequency)
    fall = np.clip(2.5 - 2 * frequency / high, 0, 1)
    return np.sin(np.pi / 2 * rise) ** 2 * np.sin(np.pi / 2 * fall) ** 2


def _first_peak(envelope: np.ndarray) -> float:
    """Where the first strong arrival peaks, in samples and their fractions."""
    peak = int(np.argmax(envelope >= 0.3 * envelope.max()))
    while peak + 1 < len(envelope) and envelope[peak + 1] > envelope[peak]:
        peak += 1
    if not 0 < peak < len(envelope) - 1:
        return float(peak)
    return peak + parabola_vertex(*envelope[peak - 1 : peak + 2])


def parabola_vertex(before: float, at: float, after: float) -> float:
    """How far from the middle of three even samples their peak lies."""
    bend = before - 2 * at + after
    return float((before - after) / (2 * bend)) if bend < 0 else 0.0
