import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.working_grid import refine
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.stages.network_settings import EdgeMapperSettings
from radar_despeckle.navtech.stages.network_stage import NetworkPipeline
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.networks.layers import Network
from radar_despeckle.networks.runtime import Forward


class EdgeMapper(NetworkPipeline[EdgeMapperSettings]):
    """The gradient magnitude that a scan would have without speckle, times `edge_gain`.

    Takes the keywords of `EdgeMapperSettings`. The result has the input's layout and pixel type.
    """

    _group, _family = EdgeMapperSettings, "dggnet"

    def process(self, scan: Scan) -> np.ndarray:
        if scan.uniform:
            return scan.storage.image_of(np.zeros_like(scan.counts))
        gradient = self._network(scan.filled().coarsened(scan.oversampling).counts)
        edges = np.maximum(gradient, 0) * self.settings.edge_gain
        counts = scan.counts_of(edges)
        counts = refine(counts, scan.oversampling, len(scan.counts))
        counts[:, ~scan.valid] = 0
        if scan.missing is not None:
            counts[scan.missing] = 0
        return scan.storage.image_of(counts)

    def _method_of(self, network: Network) -> Forward:
        if not isinstance(network, DGGNet):
            raise RadarError(
                f"model '{self.settings.model}' is an SP-Net, and only a DGGNet gives edges"
            )
        return network.edges
