import numpy as np

from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.working_grid import refine_keeping_peaks
from radar_despeckle.pipelines.network_pipeline import NetworkPipeline
from radar_despeckle.pipelines.network_settings import DespecklerSettings
from radar_despeckle.pixels import to_pixels


class Despeckler(NetworkPipeline[DespecklerSettings]):
    """Removes speckle from a polar scan, or from any grey image with `sensor="image"`.

    Takes the keywords of `DespecklerSettings`. The result has the input's layout and pixel type.
    """

    _group, _family = DespecklerSettings, "spnet"

    def process(self, scan: Scan) -> np.ndarray:
        if scan.uniform:
            return scan.storage.image_of(scan.counts.copy())
        measured = scan.filled()
        coarse = measured.coarsened(scan.oversampling).counts
        clean = self._network(coarse)
        clean = refine_keeping_peaks(clean, coarse, measured.counts, scan.oversampling)
        counts = to_pixels(clean, scan.counts.dtype, scan.full_scale)
        counts[:, ~scan.valid] = scan.counts[:, ~scan.valid]
        if scan.missing is not None:
            counts[scan.missing] = 0
        return scan.storage.image_of(counts)
