"""A mosaic that grows from stamped scans and fixes as they come."""

import math
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.layout import Layout
from radar_despeckle.gpr.imaging.assumptions import describe_imaging
from radar_despeckle.gpr.imaging.permittivity import STRETCH
from radar_despeckle.gpr.lane import MAX_WAITING_BYTES, Lane
from radar_despeckle.gpr.mapping.report import Report
from radar_despeckle.gpr.positioning.gnss import AccuracyGate, Projection
from radar_despeckle.gpr.positioning.jumps import JumpFilter, MapFix
from radar_despeckle.gpr.positioning.scan_timer import ScanTimer
from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.pipelines._live.open_site import MAX_UNSAVED_BYTES, OpenSite
from radar_despeckle.pipelines._live.setup import check_settings, described_system
from radar_despeckle.pipelines._live.sites import Place, far_apart, site_folder
from radar_despeckle.pipelines.mosaic import Mosaic

_REWIND = 0.5  # seconds that stamps must go back to count as a new recording
_FIXES_FOR_SITE = 3  # so that one wild fix chooses neither the site nor the UTM zone
_TILES_A_STEP = 6  # scans wait for no more than these


class _StampedFix(NamedTuple):
    time: float
    place: Place
    accuracy: float


class LiveMosaic:
    """Takes scans and fixes in seconds on one clock, and goes on with a mosaic in `folder`.

    Each lane goes to the mosaic of its site, so `mosaic` may become one in a subfolder.
    Nothing reaches the disk until `save`, which also stores what is still being focused.
    """

    def __init__(self, folder: Path, settings: LiveSettings) -> None:
        check_settings(settings)
        self._output, self._settings = folder, settings
        self._imaging, self._track = settings.mosaic.imaging, settings.mosaic.track
        self.site = OpenSite(folder, settings)
        self._gate = AccuracyGate(self._track.max_position_error)
        self._projection: Projection | None = None
        self._start = 0j
        self._lane: Lane | None = None
        self._ending: Lane | None = None  # the lane as it was saved, with its end finished
        self._fixes: deque[_StampedFix] = deque(maxlen=10_000)
        self._scanned_at: Place | None = None  # the place of the latest scans
        self._elsewhere: list[_StampedFix] = []  # the latest fixes, if all are far from there
        self._scans: deque[tuple[float, np.ndarray]] = deque()
        self._held = 0  # scans in `_scans`
        self._samples = 0
        self._last = {"fix": -math.inf, "scan": -math.inf}
        self._timer = ScanTimer()
        self._changed = False
        self._blocked = False  # the next lane's mosaic could not be written, so `save` tries again

    @property
    def mosaic(self) -> Mosaic:
        return self.site.mosaic

    def close(self) -> None:
        self.mosaic.close()

    def add_fix(self, time: float, latitude: float, longitude: float, accuracy: float) -> None:
        """`accuracy` is in metres, or NaN. No fix is given as NaN degrees."""
        if not (abs(latitude) <= 90 and abs(longitude) <= 360) or latitude == longitude == 0:
            self.site.report.rejected_fixes["no fix"] += 1
            return
        self._gate.observe(np.array([accuracy]))
        if not self._gate.passes(np.array(accuracy)):
            self.site.report.rejected_fixes["inaccurate"] += 1
        elif time == self._last["fix"] or not self._in_order("fix", time):
            self.site.report.rejected_fixes["out of order"] += 1
        else:
            place = latitude, (longitude + 180) % 360 - 180
            self._take_fix(_StampedFix(time - self._track.gnss_latency, place, accuracy))

    def add_scans(self, time: float, rows: np.ndarray) -> None:
        """Whole scans of one row for each channel, the last of them taken at `time`."""
        channels = self._settings.channels
        if rows.ndim != 2 or len(rows) % channels:
            raise RadarError(f"{len(rows)} rows are not whole scans of {channels} channels")
        if rows.shape[1] != (self._samples or rows.shape[1]):
            raise RadarError(f"scans of {rows.shape[1]} samples came after {self._samples}")
        if rows.dtype.kind == "f" and not np.isfinite(rows).all():
            raise RadarError("a scan holds values that are not numbers")
        if not self._samples:
            self._system = described_system(self._settings, rows.shape[1])
            self._samples = rows.shape[1]
        traces = self._system.select(rows.reshape(-1, channels, self._samples))
        if not self._in_order("scan", time):
            self.site.report.scans_unplaced += len(traces)
            return
        self._scans.append((time, traces))
        self._held += len(traces)
        most = MAX_UNSAVED_BYTES if self._blocked else MAX_WAITING_BYTES
        while self._held * traces[:1].nbytes > most:
            self._drop_oldest_scans()
        self._changed = True
        self._advance(start=self._held >= STRETCH and not self._blocked)

    def save(self, everything: bool = False) -> bool:
        """Store what can be placed so far, and say whether any of it is new.

        Unless `everything`, scans wait while they are too few to judge the permittivity from.
        """
        if not self._changed:
            return False
        judging = not self._imaging.permittivity and self._imaging.scan_spacing
        self._advance(start=everything or self._blocked or not judging)
        ending = self._ending = self._lane.fork() if self._lane else None
        news = self.site.store(ending.finish() if ending else [], self._plan)
        self._changed = bool(self._scans)
        return news

    def write_tiles(self) -> Iterator[int]:
        """Bring the tiles up to what was saved, a few at each step, and then the report."""
        mosaic = self.mosaic
        if mosaic.store.stale_tiles():
            for count in mosaic.write_tiles(_TILES_A_STEP):
                yield count
                if mosaic is not self.mosaic:  # it was finished when its site was left
                    return
            mosaic.write_report(self.report())

    def write(self) -> list[str]:
        """Save, write every file, and return the report's sentences."""
        self.save(everything=True)
        return self.site.write_files(self.report(self._ending))

    def end_lane(self) -> None:
        """Place the scans that wait, or count them as unplaced. More may follow."""
        self._finish_lane()
        while self._scans:
            self._drop_oldest_scans()
        self._last = dict.fromkeys(self._last, -math.inf)

    @property
    def waiting(self) -> int:
        """Scans that are neither placed nor given up yet."""
        return self._held + self._timer.held + (self._lane.waiting if self._lane else 0)

    @property
    def lag(self) -> float:
        """Seconds of stamps between the oldest scan that waits for fixes and the newest."""
        if self._lane:
            return self._lane.lag
        unlocated = self._scans and len(self._fixes) < _FIXES_FOR_SITE
        return self._scans[-1][0] - self._scans[0][0] if unlocated else 0.0

    def report(self, lane: Lane | None = None) -> Report:
        """What became of the scans, apart from those that wait."""
        lane = lane or self._lane
        report = deepcopy(self.site.report)
        report.accuracy = self._gate.usual
        report.imaging = describe_imaging(self.site.focus) if self.site.focus else []
        if lane and lane.jumps:
            report.count(lane.tally)
            report.rejected_fixes["jumps"] += lane.jumps.jumps
        return report

    def _in_order(self, stream: str, time: float) -> bool:
        if time < self._last[stream] - _REWIND:  # as when a bag loops
            self.end_lane()
        if time < self._last[stream]:
            return False
        self._last[stream] = time
        return True

    def _take_fix(self, fix: _StampedFix) -> None:
        """The lane ends when the fixes stay far from its last scans."""
        if self._scanned_at and far_apart(fix.place, self._scanned_at):
            self._elsewhere.append(fix)
            if len(elsewhere := self._elsewhere) >= _FIXES_FOR_SITE:
                self._finish_lane()
                self._fixes.extend(elsewhere)
            return
        if self._elsewhere:
            self.site.report.rejected_fixes["jumps"] += len(self._elsewhere)
            self._elsewhere = []
        just_held = self._scans and self._fixes and self._scans[-1][0] >= self._fixes[-1].time
        if just_held or self._lane and self._lane.waiting:
            self._scanned_at = fix.place
        self._fixes.append(fix)
        self._advance(start=self._held >= STRETCH and not self._blocked)

    def _drop_oldest_scans(self) -> None:
        count = len(self._scans.popleft()[1])
        self._held -= count
        if self._blocked:
            self.site.report.scans_lost += count
        else:
            self.site.report.scans_unplaced += count

    def _start_lane(self) -> None:
        """Choose the mosaic by the fixes around the first scan, and calibrate."""
        settings, began = self._settings, self._scans[0][0]
        nearest = sorted(self._fixes, key=lambda fix: abs(fix.time - began))[:_FIXES_FOR_SITE]
        latitude, longitude = map(median_low, zip(*(fix.place for fix in nearest), strict=True))
        place = latitude, longitude
        on_site = (f for f in self._fixes if f.time >= began or not far_apart(f.place, place))
        self._fixes = deque(on_site, self._fixes.maxlen)
        self._scanned_at = self._scanned_at or place
        self._blocked = True
        self.site.store([], self._plan)
        self._move_to(site_folder(self._output, self.mosaic, settings, place))
        self._blocked = False
        crs = self.mosaic.layout.crs if self.mosaic.begun else self._track.crs
        self._projection = Projection(crs, *place)
        self._start = complex(self._projection(*place))
        first = np.concatenate([traces for _, traces in islice(self._scans, STRETCH)])[:STRETCH]
        try:
            focus = self.site.calibrate(self._system, first)
        except RadarError:
            while self._scans:
                self._drop_oldest_scans()
            raise
        jumps = JumpFilter(self._track.max_jump, self._track.max_missed_fixes)
        self._lane = Lane(focus, settings.mosaic, jumps)

    def _move_to(self, folder: Path) -> None:
        left, report = self.site, self.site.report
        if folder == left.mosaic.folder:
            return
        if report.scans_placed or left.mosaic.store.stale_tiles():
            left.write_files(self.report())
        self.site = OpenSite(folder, self._settings)
        left.mosaic.close()
        if not report.scans_placed:  # what was left out so far belongs to this site
            self.site.report = replace(report, earlier_runs=self.site.report.earlier_runs)

    def _finish_lane(self) -> None:
        self._advance(start=True)
        if self._lane:
            self.site.unsaved += self._lane.finish()
            self.site.report = self.report()
            self.site.report.scans_unplaced += self._timer.held
            self._lane, self._changed = None, True
        self._fixes.clear()
        self._timer, self._scanned_at, self._elsewhere = ScanTimer(), None, []

    def _advance(self, start: bool) -> None:
        """Hand the lane what has come. The first scans are kept until `start`, to calibrate on."""
        if self._lane is None and start and self._scans and len(self._fixes) >= _FIXES_FOR_SITE:
            self._start_lane()
        if (lane := self._lane) is None:
            return
        for time, traces in self._scans:
            if self._system.step:
                lane.add_scans(np.array([time]), traces)
            else:
                for clocks, timed in self._timer.spread(time, traces):
                    lane.add_scans(clocks, timed)
        self._scans, self._held = deque(), 0
        while self._projection and self._fixes:
            time, place, accuracy = self._fixes.popleft()
            if np.isfinite(position := complex(self._projection(*place))):
                lane.add_fix(
                    MapFix(time, position, accuracy=accuracy if accuracy > 0 else math.inf)
                )
                self._changed |= lane.waiting > 0
        self.site.unsaved += lane.advance()

    def _plan(self) -> Layout:
        assert self._projection and self.site.focus  # there are swaths, so a lane has begun
        settings = self._settings.values()
        return Layout.plan(self._projection.crs, self.site.focus, self._start, settings)
