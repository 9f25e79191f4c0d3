from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from radar_despeckle.navtech.geometry.working_grid import refine_keeping_peaks
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import DespecklerSettings, NetworkSettings, SensorSettings
from radar_despeckle.navtech.stages.dark_areas import darkness
from radar_despeckle.navtech.stages.network_stage import NetworkStage


class Despeckler(NetworkStage):
    """Removes speckle from a polar scan, or from any grey image with `sensor="image"`.

    The result has the input's layout and pixel type.
    """

    GROUPS = SensorSettings, NetworkSettings, DespecklerSettings

    def __init__(
        self,
        sensor: str = "radiate",
        model: str | PathLike[str] | None = None,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        super().__init__(sensor, model=str(model or ""), device=str(device), **settings)
        self._load(self.settings.despeckler.model, "spnet")

    def process(self, scan: Scan) -> Scan:
        if scan.uniform:
            return replace(scan, counts=scan.counts.copy())
        clean = self._clean_scan(scan.filled()) if scan.polar else self._clean_image(scan.filled())
        return scan.with_counts(scan.counts_of(clean))

    def _clean_scan(self, measured: Scan) -> np.ndarray:
        coarse = measured.coarsened(measured.oversampling).counts
        clean = self._network(coarse)
        return refine_keeping_peaks(clean, coarse, measured.counts, measured.oversampling)

    def _clean_image(self, measured: Scan) -> np.ndarray:
        values, factor = measured.counts, darkness(measured.counts)
        values /= factor
        return np.multiply(self._network(values), factor, out=factor)
