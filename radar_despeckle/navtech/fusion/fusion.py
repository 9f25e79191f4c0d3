"""Fuses each scan with the scans before it."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.fusion.artefacts import ghosts, streaks
from radar_despeckle.navtech.fusion.levels import Levels
from radar_despeckle.navtech.fusion.memory import Memory
from radar_despeckle.navtech.fusion.movers import with_movers
from radar_despeckle.navtech.fusion.own_echoes import OwnEchoes
from radar_despeckle.navtech.fusion.warp import Warp
from radar_despeckle.navtech.geometry.working_grid import refine
from radar_despeckle.navtech.measures import ranges_of
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.navtech.pieces import in_sectors
from radar_despeckle.navtech.scan import Scan

_REACH = 12  # spokes to each side that the filters of `_fuse` draw on, one after another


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
        clean = fine.coarsened(raw.oversampling)
        self.own_echoes.update(clean, estimate.twist)
        result = self._add(raw.filled().coarsened(raw.oversampling), clean, estimate)
        if result is None:
            return despeckled.counts.copy()
        fused, levels = result
        own = self.own_echoes.share(replace(clean, counts=fused))
        fused[: len(own)] -= own * np.maximum(fused[: len(own)] - levels.floor, 0)
        return _counts(_refined(fused, clean, fine, levels), raw, despeckled)

    def _add(self, scan: Scan, clean: Scan, estimate: Estimate) -> tuple[np.ndarray, Levels] | None:
        """Remembers the scan, and gives it fused with its past, or None if it is the first."""
        if self._last is None:
            self._remember(Memory.of(scan.counts, clean.counts), scan, estimate)
            return None
        levels = Levels.of(scan, clean)
        (memory, earlier, then), self._last = self._last, None
        warp = Warp(earlier, then, scan, estimate)
        if not warp.align(memory.recent, clean.counts):
            # The pose is wrong, and a misplaced past would take walls for streaks.
            del memory
            self._remember(Memory.of(scan.counts, clean.counts), scan, estimate)
            return clean.counts.copy(), levels
        memory.move(warp, scan.counts, clean.counts)
        fuse = partial(_fuse, scan, clean.counts, memory, levels)
        *images, fused = in_sectors(fuse, scan.counts.shape, _REACH, reuse=memory.images)
        self._remember(Memory(*images), scan, estimate)
        return fused, levels

    def _remember(self, memory: Memory, scan: Scan, estimate: Estimate) -> None:
        memory.raw[:, ~scan.valid] = np.nan
        if scan.missing is not None:
            memory.raw[scan.missing] = np.nan
        # Only its geometry is needed again, so its own images may go.
        storage = scan.storage._replace(image=np.empty((0, 0)))
        geometry = replace(scan, counts=storage.image, missing=None, storage=storage)
        self._last = memory, geometry, estimate


def _fuse(
    scan: Scan, clean: np.ndarray, memory: Memory, levels: Levels, spokes: slice
) -> tuple[np.ndarray, ...]:
    """For these spokes, the memory's images with this scan in them, and then the fused scan."""
    raw, clean = scan.counts[:, spokes], clean[:, spokes]
    past = Memory(*(image[:, spokes] for image in memory.images))
    artefacts = np.maximum(
        streaks(clean, past.recent, levels, scan.bin_size),
        ghosts(clean, past.recent, levels, ranges_of(scan)),
    )
    real_raw, real_clean = raw - artefacts, clean - artefacts
    memory = past.updated(real_raw, real_clean, clean, levels)
    return *memory.images, with_movers(memory, real_raw, real_clean, past.clean, levels)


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
        hot = (raw.counts > raw.full_scale) | (raw.counts < -raw.full_scale)
        np.copyto(counts, despeckled.counts, where=hot)
    return counts
