"""Fuses each scan with the scans before it."""

from dataclasses import replace

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.fusion.artefacts import ghosts, streaks
from radar_despeckle.navtech.fusion.levels import Levels, ranges_of
from radar_despeckle.navtech.fusion.memory import Memory
from radar_despeckle.navtech.fusion.movers import with_movers
from radar_despeckle.navtech.fusion.own_echoes import OwnEchoes
from radar_despeckle.navtech.fusion.warp import Warp
from radar_despeckle.navtech.geometry.working_grid import refine
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.navtech.scan import Scan


class Fusion:
    """Takes the scans of one drive in order. Its memory is four images, however long the drive."""

    def __init__(self, mount_yaw: float = 0.0) -> None:
        self.own_echoes = OwnEchoes(mount_yaw)  # outlasts lost odometry, as the vehicle does
        self._last: tuple[Memory, Scan, Estimate] | None = None

    def update(self, raw: Scan, despeckled: Scan, estimate: Estimate) -> np.ndarray:
        """The fused scan, in the shape and type of `raw.counts`.

        With no past, or while odometry is not tracking, that is the despeckled scan.
        """
        _check(raw, despeckled, estimate)
        if not estimate.tracking or raw.uniform:
            self._last = None
            return despeckled.counts.copy()
        fine = replace(raw, counts=despeckled.counts).filled()
        scan, clean = (s.coarsened(raw.oversampling) for s in (raw.filled(), fine))
        self.own_echoes.update(clean, estimate.twist)
        if self._last is None:
            self._remember(Memory.of(scan.counts, clean.counts), scan, estimate)
            return despeckled.counts.copy()

        levels = Levels.of(scan, clean)
        memory, earlier, then = self._last
        warp = Warp(earlier, then, scan, estimate)
        if warp.align(memory.recent, clean.counts):
            past = memory.moved(warp, scan.counts, clean.counts)
            memory, fused = _fuse(scan, clean.counts, past, levels)
        else:  # the pose is wrong, and a misplaced past would take walls for streaks
            memory, fused = Memory.of(scan.counts, clean.counts), clean.counts.copy()
        self._remember(memory, scan, estimate)

        own = self.own_echoes.share(replace(clean, counts=fused))
        fused[: len(own)] -= own * np.maximum(fused[: len(own)] - levels.floor, 0)
        return _counts(_refined(fused, clean, fine, levels), raw, despeckled)

    def _remember(self, memory: Memory, scan: Scan, estimate: Estimate) -> None:
        memory.raw[:, ~scan.valid] = np.nan
        if scan.missing is not None:
            memory.raw[scan.missing] = np.nan
        self._last = memory, scan, estimate


def _fuse(scan: Scan, clean: np.ndarray, past: Memory, levels: Levels) -> tuple[Memory, np.ndarray]:
    """The memory with this scan in it, and the fused scan."""
    artefacts = np.maximum(
        streaks(clean, past.recent, levels, scan.bin_size),
        ghosts(clean, past.recent, levels, ranges_of(scan)),
    )
    real_raw, real_clean = scan.counts - artefacts, clean - artefacts
    memory = past.updated(real_raw, real_clean, clean, levels)
    return memory, with_movers(memory, real_raw, real_clean, past.clean, levels)


def _check(raw: Scan, despeckled: Scan, estimate: Estimate) -> None:
    if not raw.polar:
        raise RadarError("sensor image has no polar geometry to lay scans on each other")
    raw.require_geometry()
    ours, theirs = (f"{s.counts.shape} {s.counts.dtype}" for s in (raw, despeckled))
    if ours != theirs:
        raise RadarError(f"the raw scan is {ours}, but the despeckled one is {theirs}")
    if estimate.tracking:
        estimate.twist.checked()
        if not np.isfinite(estimate.pose).all():
            raise RadarError(f"odometry's pose {tuple(estimate.pose)} is not finite")


def _refined(fused: np.ndarray, clean: Scan, fine: Scan, levels: Levels) -> np.ndarray:
    """`fused` on the sensor's own bins, with the despeckled scan's sharp peaks where they stay."""
    factor, bins = fine.oversampling, len(fine.counts)
    if factor == 1:
        return fused
    stays = levels.ramp(clean.counts - fused, 3, 1)
    rest = refine(fused - stays * clean.counts, factor, bins)
    return cv2.accumulateProduct(refine(stays, factor, bins), fine.counts, rest)


def _counts(values: np.ndarray, raw: Scan, despeckled: Scan) -> np.ndarray:
    """What was not measured, or lies beyond full scale, stays as it came."""
    counts = raw.counts_of(values)
    counts[:, ~raw.valid] = despeckled.counts[:, ~raw.valid]
    if raw.missing is not None:
        np.copyto(counts, despeckled.counts, where=raw.missing)
    if raw.can_exceed_ceiling:
        np.copyto(counts, despeckled.counts, where=abs(raw.counts) > raw.full_scale)
    return counts
