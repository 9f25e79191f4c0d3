from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.working_grid import refine
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.settings import EdgeSettings, NetworkSettings, SensorSettings
from radar_despeckle.navtech.stages.network_stage import NetworkStage

if TYPE_CHECKING:
    from radar_despeckle.networks.layers import Forward, Network


def as_edges(scan: Scan) -> Scan:
    """An edge map has 0 where its scan has no measurement, and is not in decibels."""
    return replace(scan, missing=None, storage=scan.storage._replace(decibels=False))


class EdgeMapper(NetworkStage):
    """The gradient magnitude that a scan would have without speckle, times `edge_gain`.

    The result has the input's layout and pixel type. `model` is `edge_model`.
    """

    GROUPS = SensorSettings, NetworkSettings, EdgeSettings

    def __init__(
        self,
        sensor: str = "radiate",
        model: str | PathLike[str] | None = None,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        settings.setdefault("edge_model", str(model or ""))
        super().__init__(sensor, device=str(device), **settings)
        self._load(self.settings.edges.edge_model, "dggnet")

    def process(self, scan: Scan) -> Scan:
        counts = np.zeros_like(scan.counts) if scan.uniform else self._edges(scan)
        return replace(as_edges(scan), counts=counts)

    def _edges(self, scan: Scan) -> np.ndarray:
        gradient = self._network(scan.filled().coarsened(scan.oversampling).counts)
        counts = scan.counts_of(np.maximum(gradient, 0) * self.settings.edges.edge_gain)
        counts = refine(counts, scan.oversampling, len(scan.counts))
        counts[:, ~scan.valid] = 0
        if scan.missing is not None:
            counts[scan.missing] = 0
        return counts

    def _method_of(self, network: "Network") -> "Forward":
        from radar_despeckle.networks.dggnet import DGGNet

        if not isinstance(network, DGGNet):
            model = self.settings.edges.edge_model
            raise RadarError(f"model '{model}' is an SP-Net, and only a DGGNet gives edges")
        return network.edges
