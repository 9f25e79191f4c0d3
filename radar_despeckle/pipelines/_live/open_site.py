"""The mosaic of the site that is being driven, and what still has to reach its disk."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.layout import Layout
from radar_despeckle.gpr.cracks.finder import Crack
from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.imaging.imager import Focus
from radar_despeckle.gpr.imaging.permittivity import choose_ground
from radar_despeckle.gpr.mapping.grey_levels import to_grey
from radar_despeckle.gpr.mapping.report import Report
from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.gpr.swath import Bounds, Swath, Window
from radar_despeckle.pipelines._live.setup import check_continuation
from radar_despeckle.pipelines.mosaic import Mosaic

MAX_UNSAVED_BYTES = 100 * 2**20
"""Kept while saving fails: about a kilometre of focused lane from an array of 22 channels."""
NEARBY = 100.0  # metres; joining a whole survey's cracks at every save would take ever longer
_VIEW_CELLS = 1200


class OpenSite:
    def __init__(self, folder: Path, settings: LiveSettings) -> None:
        self._settings, self.mosaic = settings, Mosaic(folder, create=True)
        try:
            check_continuation(self.mosaic, settings)
        except RadarError:
            self.mosaic.close()
            raise
        self.report = Report("GNSS", by_gnss=True, earlier_runs=self.mosaic.earlier_reports())
        """Of the lanes that have ended."""
        self.focus: Focus | None = None
        self.unsaved: list[Swath] = []
        self.store_failed = False
        """At the latest attempt."""
        self.position: complex | None = None
        """Of the latest scan saved."""

    def calibrate(self, system: GprSystem, first_scans: np.ndarray) -> Focus:
        """For the ground that the mosaic was begun with, or else the one that these scans show."""
        imaging, slices = self._settings.mosaic.imaging, self._settings.mosaic.slices
        if not self.mosaic.begun:
            ground = choose_ground(system, imaging, first_scans, [first_scans], slices=slices)
            self.focus = Focus(system, ground, imaging, first_scans)
        elif self.focus is None:
            layout = self.mosaic.layout
            imaging = imaging.changed(**layout.predated())
            self.focus = Focus(system, layout.ground, imaging, first_scans)
        return self.focus

    def store(self, provisional: list[Swath], plan: Callable[[], Layout]) -> bool:
        """Say whether anything was stored. If it fails, swaths are kept for the next attempt."""
        if not (self.unsaved or provisional):
            return False
        try:
            if not self.mosaic.begun:
                self.mosaic.begin(plan())
            self.mosaic.add(self.unsaved, provisional)
        except (RadarError, OSError):
            self.store_failed = True
            self._shed()
            raise
        self.position = complex((provisional or self.unsaved)[-1].position[-1])
        self.unsaved, self.store_failed = [], False
        return True

    def write_files(self, report: Report) -> list[str]:
        if not self.mosaic.begun:
            return ["Nothing has been mapped yet.", *report.sentences()]
        for _ in self.mosaic.write_tiles():
            pass
        return self.mosaic.write_overview(report)

    def view(self, depth: float, size: float) -> tuple[Window, np.ndarray]:
        """The slice at `depth` around `position`, north up, in 8 bits with 0 for no data."""
        layout = self.mosaic.layout
        cell = max(layout.cell, size / _VIEW_CELLS)
        side = max(round(size / cell), 1)
        # On a fixed lattice, so that the picture does not shimmer as it follows the vehicle.
        window = Window.centred(complex(np.round(self._centre() / cell) * cell), cell, side, side)
        index = min(int(depth / layout.ground.thickness + 1e-9), layout.ground.slices - 1)
        image = self.mosaic.render(window, range(index, index + 1))
        return window, to_grey(image, self.mosaic.white_levels()[index : index + 1])[0]

    def cracks_nearby(self) -> list[Crack]:
        """Those in the tiles written so far, within `NEARBY` of `position`."""
        corners = self._centre() + NEARBY * np.array([1 + 1j, -1 - 1j])
        return self.mosaic.cracks(Bounds.around(corners))

    def _centre(self) -> complex:
        return self.position or complex(*self.mosaic.layout.origin)

    def _shed(self) -> None:
        """The oldest are kept, since they replace the provisional swaths in the store."""
        sizes = np.cumsum([swath.values.nbytes for swath in self.unsaved])
        kept = int((sizes <= MAX_UNSAVED_BYTES).sum())
        scans = sum(len(swath.position) - 1 for swath in self.unsaved[kept:])
        self.report.scans_lost += scans // (len(self.focus.projectors) if self.focus else 1)
        del self.unsaved[kept:]
