from dataclasses import replace
from os import PathLike
from typing import Any

from radar_despeckle.navtech.geometry.working_grid import refine_keeping_peaks
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import DespecklerSettings, NetworkSettings, SensorSettings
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
        measured = scan.filled()
        coarse = measured.coarsened(scan.oversampling).counts
        clean = self._network(coarse)
        clean = refine_keeping_peaks(clean, coarse, measured.counts, scan.oversampling)
        return scan.with_counts(scan.counts_of(clean))
