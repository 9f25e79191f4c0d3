"""Scans and fixes in, swaths out: the one path that both survey files and live data take.

1. `positioning/wheel.py` and `jumps.py` reject the fixes that contradict the wheel or the track.
2. `positioning/track.py` smooths the rest, and gives each scan its position and heading.
3. `positioning/spacing.py` resamples time-triggered scans to even steps.
4. `imaging/imager.py` removes the background, conditions the traces and migrates them.
5. Each focused block, with its poses, is a `Swath`.

From the stored swaths, `mapping/` then draws slices, `median_filter/` cleans them and `cracks/`
searches them. `pipelines/survey.py` and `pipelines/live_mosaic.py` run the whole.
"""

import copy
from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from radar_despeckle.gpr import limits
from radar_despeckle.gpr.imaging.imager import Block, Focus, Imager
from radar_despeckle.gpr.mapping.gridding import OVERLAP
from radar_despeckle.gpr.positioning.jumps import JumpFilter, MapFix
from radar_despeckle.gpr.positioning.spacing import EvenSpacer
from radar_despeckle.gpr.positioning.track import NOWHERE, POSE, Track
from radar_despeckle.gpr.positioning.wheel import LiveWheel
from radar_despeckle.gpr.settings import MosaicSettings
from radar_despeckle.gpr.swath import Swath

MAX_WAITING_BYTES = 400 * 2**20
"""Scans kept waiting for their fixes. Past this, the oldest are counted as unplaced."""
_BATCH = 256


@dataclass
class Tally:
    placed: int = 0
    unplaced: int = 0
    gaps: int = 0
    """Places where the track goes on but scans are missing."""
    distance: float = 0.0
    rolled: float = 0.0
    """What the wheel measured of that distance, if there is one."""
    against_wheel: int = 0
    """Live fixes that were left out."""
    dead_channels: frozenset[int] = field(default_factory=frozenset)


class _Scans(NamedTuple):
    clocks: np.ndarray
    traces: np.ndarray


_Piece = tuple[np.ndarray, Block]  # with the pose of each of its scans


class Lane:
    """Fixes and scans share a clock, and may arrive in any interleaving with the same result.

    With no `jumps` filter the fixes are surveyed coordinates, taken as they are.
    `line_spacing` is the metres to the lines beside this one: inf for none, None if unknown.
    """

    def __init__(
        self,
        focus: Focus,
        settings: MosaicSettings,
        jumps: JumpFilter | None,
        line_spacing: float | None = None,
    ) -> None:
        self._focus, self.jumps = focus, jumps
        self._line_widths = _line_widths(focus.optics.wavelength, settings, line_spacing)
        # A file's fixes count in scans, and were held against the wheel as it was placed.
        step = focus.system.step if jumps and jumps.counts_seconds else None
        self._wheel = LiveWheel(step, settings.track.max_jump) if step else None
        self._lever = complex(settings.track.lever_forward, -settings.track.lever_right)
        self.track = Track(exact=jumps is None)
        self.tally = Tally()
        self._last_pose: np.void | None = None
        self._waiting: deque[_Scans] = deque()
        self._waiting_bytes = 0
        self.waiting = 0
        """Scans whose fixes have not come yet."""
        self._run: _Run | None = None
        self._last_step = np.inf

    @property
    def lag(self) -> float:
        """The time from the oldest waiting scan to the newest, in clock units."""
        return self._waiting[-1].clocks[-1] - self._waiting[0].clocks[-1] if self._waiting else 0.0

    def add_fix(self, fix: MapFix) -> None:
        self._follow(self._wheel.add_fix(fix) if self._wheel else [fix])

    def add_scans(self, clocks: np.ndarray, traces: np.ndarray) -> None:
        """Give a clock for each scan. For scans that a wheel triggered, the last one's will do."""
        self._waiting.append(_Scans(clocks, traces))
        self._waiting_bytes += traces.nbytes
        self.waiting += len(traces)
        if self._wheel:
            self._follow(self._wheel.add_scans(clocks[-1], len(traces)))

    def advance(self) -> list[Swath]:
        """Place and focus whatever the fixes so far allow."""
        swaths = []
        while batch := self._take_ready():
            clocks = np.concatenate([scans.clocks for scans in batch])
            poses = self.track.poses(clocks)
            if (poses["run"] == NOWHERE).all():
                self.tally.unplaced += len(poses)
                swaths += self._end_run()
            else:
                swaths += self._place(poses, np.concatenate([scans.traces for scans in batch]))
            self.track.forget(batch[-1].clocks[0])
        self.track.forget(-np.inf)
        return swaths

    def end_fixes(self) -> None:
        """No more will come, so no scan need wait for one."""
        self._follow(self._wheel.finish() if self._wheel else [])
        self.track.add(self.jumps.finish() if self.jumps else [])
        self.track.finish()
        self.track.settled = np.inf

    def finish(self) -> list[Swath]:
        self.end_fixes()
        return self.advance() + self._end_run()

    def fork(self) -> "Lane":
        """A copy to finish, which previews the buffered scans and leaves this lane running."""
        forked = copy.copy(self)
        forked.track, forked.tally = self.track.fork(), replace(self.tally)
        forked._waiting = deque(self._waiting)
        forked.jumps = self.jumps.fork() if self.jumps else None
        forked._wheel = self._wheel.fork() if self._wheel else None
        forked._run = self._run.fork() if self._run else None
        return forked

    def _follow(self, fixes: list[MapFix]) -> None:
        for fix in fixes:
            self.track.add(self.jumps.add(fix) if self.jumps else [fix])
        self.tally.against_wheel = self._wheel.rejected if self._wheel else 0

    def _take_ready(self) -> list[_Scans]:
        """The next scans that need wait no longer, each with a clock of its own."""
        batch, count = [], 0
        while self._waiting and count < _BATCH:
            clocks, traces = self._waiting[0]
            if clocks[-1] > self.track.settled and self._waiting_bytes <= MAX_WAITING_BYTES:
                break
            self._waiting.popleft()
            self._waiting_bytes -= traces.nbytes
            self.waiting -= len(traces)
            if len(clocks) < len(traces):
                behind = np.arange(len(traces))[::-1] * self._focus.step
                clocks = self.track.clocks_before(clocks[-1], behind)
            batch.append(_Scans(clocks, traces))
            count += len(traces)
        return batch

    def _place(self, poses: np.ndarray, traces: np.ndarray) -> list[Swath]:
        # A run ends where the track breaks or scans are missing, so no gap is interpolated.
        before = poses[:1] if self._last_pose is None else np.array([self._last_pose], POSE)
        same_run = np.diff(poses["run"], prepend=before["run"]) == 0
        steps = np.where(same_run, np.diff(poses["distance"], prepend=before["distance"]), np.inf)
        usual = np.concatenate([[self._last_step], steps[:-1]])
        missing = same_run & (steps > 4 * self._focus.step) & (steps > 3 * usual + self._focus.step)
        self._last_step = steps[-1] if self._last_pose is not None or len(steps) > 1 else np.inf
        starts = ~same_run | missing

        swaths = []
        cuts = [0, *(np.flatnonzero(starts[1:]) + 1), len(poses)]
        for part in map(slice, cuts[:-1], cuts[1:]):
            placed = poses["run"][part.start] != NOWHERE
            if starts[part.start] or not placed:
                swaths += self._end_run()
            if not placed:
                self.tally.unplaced += len(poses[part])
                continue
            self._run = self._run or _Run(self._focus, poses[part.start])
            swaths += self._swaths(self._run, self._run.add(poses[part], traces[part]))
            self.tally.placed += len(poses[part])
            self.tally.gaps += bool(missing[part.start])
            self.tally.distance += float(steps[part][~starts[part]].sum())
            self.tally.rolled += (self._focus.system.step or 0) * int((~starts[part]).sum())
            self._last_pose = poses[part.stop - 1]
        return swaths

    def _end_run(self) -> list[Swath]:
        run, self._run = self._run, None
        return self._swaths(run, run.finish()) if run else []

    def _swaths(self, run: "_Run", pieces: list[_Piece]) -> list[Swath]:
        if pieces and run.imager.conditioner:
            dead = np.flatnonzero(run.imager.conditioner.dead) + self._focus.system.first_channel
            self.tally.dead_channels |= set((dead + 1).tolist())
        swaths = []
        for poses, images in pieces:
            for projector, image in zip(self._focus.projectors, images, strict=True):
                bank, columns = projector.bank, projector.columns
                offset = self._lever + complex(bank.forward.mean(), -columns.mean())
                position = poses["position"] + offset * np.exp(1j * poses["heading"])
                if bank.pitch:
                    step, half_width = columns[1] - columns[0], len(bank.right) * bank.pitch / 2
                else:
                    step, half_width = self._line_widths
                swaths.append(Swath(position, poses["heading"], image, step, half_width))
        return swaths


def _line_widths(
    wavelength: float, settings: MosaicSettings, spacing: float | None
) -> tuple[float, float]:
    """A single channel's `column_step` and `half_width`, which `mapping/gridding.py` explains."""
    footprint = max(wavelength / 2, settings.cell_size)
    if settings.line_spacing or spacing is None:
        return (settings.line_spacing or footprint,) * 2
    if spacing == np.inf:
        return limits.MAX_METRES, footprint
    reach = max(OVERLAP * spacing, footprint / 2)
    return min(footprint, reach), reach


class _Run:
    """Keeps the poses in step with the images, which come out of the imager later."""

    def __init__(self, focus: Focus, first: np.void) -> None:
        self.imager = Imager(focus, reversing=bool(first["reversing"]))
        self._spacer = None if focus.system.step else EvenSpacer(focus.step)
        self._poses: list[np.ndarray] = []
        self._seam: list[np.ndarray] = []  # the last scan focused, which the next piece starts with

    def add(self, poses: np.ndarray, traces: np.ndarray) -> list[_Piece]:
        if self._spacer:
            poses, traces = self._spacer.add(poses, traces)
        self._poses.append(poses)
        return self._pieces(self.imager.add(traces))

    def finish(self) -> list[_Piece]:
        blocks = []
        if self._spacer:
            poses, traces = self._spacer.finish()
            self._poses.append(poses)
            blocks = self.imager.add(traces)
        return self._pieces(blocks + self.imager.finish())

    def fork(self) -> "_Run":
        forked = copy.copy(self)
        forked.imager, forked._spacer = self.imager.fork(), copy.copy(self._spacer)
        forked._poses = list(self._poses)
        return forked

    def _pieces(self, blocks: list[Block]) -> list[_Piece]:
        pieces = []
        for images in blocks:
            if self._seam:
                images = [np.concatenate(pair) for pair in zip(self._seam, images, strict=True)]
            poses, count = np.concatenate(self._poses), len(images[0])
            self._poses, self._seam = [poses[count - 1 :]], [image[-1:] for image in images]
            if count > 1:
                pieces.append((poses[:count], images))
        return pieces
