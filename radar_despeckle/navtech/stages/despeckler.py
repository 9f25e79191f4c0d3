import numpy as np

from radar_despeckle.navtech.geometry.working_grid import refine_keeping_peaks
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.stages.network_settings import DespecklerSettings
from radar_despeckle.navtech.stages.network_stage import NetworkPipeline


class Despeckler(NetworkPipeline[DespecklerSettings]):
    """Removes speckle from a polar scan, or from any grey image with `sensor="image"`.

    Takes the keywords of `DespecklerSettings`. The result has the input's layout and pixel type.
    """

    _group, _family = DespecklerSettings, "spnet"

    def process(self, scan: Scan) -> np.ndarray:
        if scan.uniform:
            return scan.storage.image.copy()
        measured = scan.filled()
        coarse = measured.coarsened(scan.oversampling).counts
        clean = self._network(coarse)
        clean = refine_keeping_peaks(clean, coarse, measured.counts, scan.oversampling)
        counts = scan.counts_of(clean)
        if scan.storage.decibels:
            counts = 20 * np.log10(np.maximum(counts, np.maximum(scan.counts / 100, 1e-25)))
        # What was not measured, or lies beyond the networks' range, stays as it came.
        stored = scan.storage.cells()
        counts[:, ~scan.valid] = stored[:, ~scan.valid]
        if scan.missing is not None:
            counts[scan.missing] = stored[scan.missing]
        if scan.can_exceed_ceiling:
            beyond = abs(scan.counts) > scan.ceiling * scan.full_scale
            counts[beyond] = stored[beyond]
        return scan.storage.image_of(counts)
