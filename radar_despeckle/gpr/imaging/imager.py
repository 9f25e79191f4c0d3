"""Scans to a focused image, a block at a time, with the same result however they arrive."""

import copy
import math
from dataclasses import dataclass

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.imaging.antennas import Bank, GprSystem
from radar_despeckle.gpr.imaging.backprojection import BackProjector, Optics
from radar_despeckle.gpr.imaging.conditioning import Conditioner, remove_background
from radar_despeckle.gpr.imaging.lengthwise import Lengthwise
from radar_despeckle.gpr.imaging.rays import wavelength
from radar_despeckle.gpr.settings import ImagingSettings


@dataclass(frozen=True)
class Ground:
    """What every line of a survey is imaged with."""

    permittivity: float
    permittivity_origin: str
    frequency: float
    """MHz."""
    max_depth: float
    slices: int
    antenna_height: float = 0.0
    height_origin: str = "given"
    assumed_separation: float = 0.0
    """Metres from transmitter to receiver, where neither a header nor a setting says."""
    permittivity_error: float | None = None
    """An estimate's standard error."""
    evidence: str = ""
    """What the estimate rests on, or why none was made."""

    @property
    def thickness(self) -> float:
        return self.max_depth / self.slices

    @property
    def wavelength(self) -> float:
        return wavelength(self.frequency, self.permittivity)

    @property
    def depths(self) -> np.ndarray:
        """Metres from the surface to the middle of each slice."""
        return (np.arange(self.slices) + 0.5) * self.thickness


class Focus:
    """One GPR system's delay tables for one ground. Runs share them."""

    def __init__(
        self,
        system: GprSystem,
        ground: Ground,
        settings: ImagingSettings,
        first_scans: np.ndarray,
        under_channels: bool = False,
    ) -> None:
        self.system, self.ground, self.settings = system, ground, settings
        self._antennas = system.assuming(ground.assumed_separation)
        self.optics = optics = Optics(
            ground.permittivity, ground.frequency, ground.antenna_height, self._antennas.separation
        )
        self.time_zeros: set[float] = set()
        """Nanoseconds, as found for each channel of each run so far."""
        self.step = system.step or optics.wavelength / 4
        """Metres between the scans that are focused."""
        conditioner = self.calibrate(first_scans)
        deepest = optics.depth_at(conditioner.duration)
        if ground.max_depth - ground.thickness > deepest:
            raise RadarError(
                f"the record ends {deepest:.2f} m down at a permittivity of "
                f"{ground.permittivity:g}, short of max_depth = {ground.max_depth:g}"
            )
        # A thick slice averages depths a quarter wavelength apart, so no echo falls between them.
        within = math.ceil(ground.thickness / (optics.wavelength / 4) - 0.2) or 1
        depths = (np.arange(ground.slices * within) + 0.5) * ground.thickness / within
        depths = depths.reshape(ground.slices, within)
        aperture = depths + ground.antenna_height + optics.wavelength
        if settings.aperture:
            aperture[:] = settings.aperture
        self.projectors = []
        for bank in system.banks():
            columns = bank.right if under_channels else _columns(bank, optics.wavelength)
            self.projectors.append(
                BackProjector(
                    bank, self.step, conditioner.interval, optics, depths, aperture, columns
                )
            )
        self.halo = max(projector.halo for projector in self.projectors)
        self.lengthwise = None
        self.background_margin = settings.background_scans // 2
        """Scans needed on either side to remove the background."""
        if settings.keep_lengthwise and (scans := settings.background_scans):
            self.lengthwise = Lengthwise(system, optics, self.step, scans, conditioner)
            self.background_margin = max(self.background_margin, self.lengthwise.margin)

    def calibrate(self, first_scans: np.ndarray) -> Conditioner:
        conditioner = Conditioner(self._antennas, self.ground.frequency, self.settings, first_scans)
        self.time_zeros.update(conditioner.time_zero[~conditioner.dead].round(2).tolist())
        return conditioner


def _columns(bank: Bank, wavelength: float) -> np.ndarray:
    """Where to focus across the array: twice a channel if they are far apart for the wavelength.

    The two columns straddle the channel. Columns under and between channels would differ in gain,
    which shows as stripes.
    """
    first, last, count = bank.right[0], bank.right[-1], len(bank.right)
    if bank.pitch <= wavelength / 2:
        return np.linspace(first, last, count)
    return np.linspace(first + bank.pitch / 4, last - bank.pitch / 4, 2 * (count - 1))


Block = list[np.ndarray]
"""A stretch of image for each bank: scan x column x slice."""


class Imager:
    """Focuses one unbroken run of evenly spaced scans."""

    def __init__(self, focus: Focus, reversing: bool = False, envelope: bool = True) -> None:
        self._focus, self._envelope = focus, envelope
        self._order = -1 if reversing else 1
        self._block = max(384, 4 * focus.halo)
        self._margin = focus.halo + focus.background_margin
        self.conditioner: Conditioner | None = None
        self._held: list[np.ndarray] = []  # the scans from `_first` up to `_received`
        self._first = self._done = self._received = 0

    def add(self, traces: np.ndarray) -> list[Block]:
        self._held.append(traces)
        self._received += len(traces)
        blocks = []
        while self._received >= self._done + self._block + self._margin:
            blocks.append(self._next_block())
        return blocks

    def finish(self) -> list[Block]:
        blocks = []
        while self._done < self._received:
            blocks.append(self._next_block())
        return blocks

    def fork(self) -> "Imager":
        """A copy that can be finished while this one goes on."""
        forked = copy.copy(self)
        forked._held = list(self._held)
        return forked

    def _next_block(self) -> Block:
        focus = self._focus
        held = self._held[0] if len(self._held) == 1 else np.concatenate(self._held)
        start = self._done - self._first
        stop = min(start + self._block, len(held))
        scans = np.ascontiguousarray(held[: stop + self._margin], np.float32)
        if self.conditioner is None or self.conditioner.dead.all():
            self.conditioner = focus.calibrate(scans[start:])

        low, high = start - focus.halo, stop + focus.halo
        samples = max(projector.samples for projector in focus.projectors)
        analytic = self.conditioner(self._echoes(scans, low, high)[:: self._order], samples)
        if focus.lengthwise:
            numbers = self._first + np.arange(low, high)[:: self._order]
            focus.lengthwise.restore(analytic, numbers, scans, self._first, self.conditioner)
        images = []
        for projector in focus.projectors:
            spare = focus.halo - projector.halo
            image = projector(analytic[..., spare : high - low - spare], self._envelope)
            images.append(image[:: self._order])

        keep = max(stop - self._margin, 0)
        self._held, self._done, self._first = [held[keep:]], self._first + stop, self._first + keep
        return images

    def _echoes(self, scans: np.ndarray, low: int, high: int) -> np.ndarray:
        """Without the background. Past the ends of the run the halo is silence."""
        echoes = remove_background(scans, self._focus.settings.background_scans, max(low, 0), high)
        silence = max(-low, 0), max(high - len(scans), 0)
        return np.pad(echoes, (silence, (0, 0), (0, 0))) if any(silence) else echoes
