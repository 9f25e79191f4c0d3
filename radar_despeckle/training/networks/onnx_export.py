"""A model as an ONNX graph that holds the padding and the prior, checked against our own result."""

import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.navtech.settings import NetworkSettings
from radar_despeckle.navtech.simulator.speckle import in_eight_bits, speckle
from radar_despeckle.navtech.stages.padded_network import AZIMUTH_OVERLAP, PaddedNetwork
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.networks.layers import Network
from radar_despeckle.networks.model_files import NETWORKS, load_model
from radar_despeckle.networks.runtime import Forward
from radar_despeckle.pixels import check_size
from radar_despeckle.training.networks.export_settings import ExportSettings

OPSET = 18
TOLERANCE = 0.25 / 255


class _WholeImage(nn.Module):
    """The network, between the padding and the cropping that the pipelines do round it."""

    def __init__(self, network: Network, settings: ExportSettings, wraps: bool) -> None:
        super().__init__()
        self.network, self._edges_only = network, settings.edges_only
        left = AZIMUTH_OVERLAP if wraps else 0
        below, right = (
            -side % network.stride for side in (settings.rows, settings.columns + 2 * left)
        )
        rows, columns = np.arange(settings.rows), np.arange(settings.columns)
        columns = np.pad(columns, (left, left + right), "wrap" if wraps else "symmetric")
        self._rows = torch.tensor(np.pad(rows, (0, below), "symmetric"))
        self._columns = torch.tensor(columns)
        self._crop = np.s_[..., : settings.rows, left : left + settings.columns]

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        padded = image.index_select(2, self._rows).index_select(3, self._columns)
        outputs: tuple[Tensor, ...]
        if not isinstance(self.network, DGGNet):
            outputs = (self.network(padded),)
        elif self._edges_only:
            outputs = (self.network.edges(padded),)
        else:
            outputs = self.network.image_and_edges(padded)
        return tuple(output[self._crop] for output in outputs)


def export_onnx(model: str, output: Path, settings: ExportSettings) -> float:
    """Write the graph, and return how far ONNX Runtime's results are from ours."""
    if not all(find_spec(library) for library in ("onnx", "onnxscript", "onnxruntime")):
        raise RadarError("export needs more libraries: in the clone, pip install '.[onnx]'")
    check_size(settings.rows, settings.columns)
    network = load_model(model)
    wraps = model not in NETWORKS if settings.layout == "auto" else settings.layout == "polar"
    outputs: dict[str, Forward] = {} if settings.edges_only else {"despeckled": network}
    if isinstance(network, DGGNet):
        outputs["edges"] = network.edges
    if not outputs:
        raise RadarError(f"model '{model}' is an SP-Net, and only a DGGNet gives edges")
    probe = _probe(settings.rows, settings.columns)
    graph = _graph(_WholeImage(network, settings, wraps).eval(), probe, list(outputs))
    on_cpu = NetworkSettings(device="cpu", precision="fp32")
    ours = [PaddedNetwork(network, forward, on_cpu, wraps)(probe) for forward in outputs.values()]
    difference = float(abs(np.array(_run(graph, probe))[:, 0, 0] - ours).max())
    if not difference < TOLERANCE:
        raise RadarError(f"ONNX Runtime's result differs from ours by {difference:.2g}")
    with atomic_output(output) as draft:
        draft.write_bytes(graph)
    return difference


def _probe(rows: int, columns: int) -> np.ndarray:
    waves = np.outer(np.sin(np.arange(rows) / 9), np.sin(np.arange(columns) / 13))
    noise = speckle(waves.shape, 4, np.random.default_rng(0))
    return in_eight_bits((0.25 + 0.15 * waves) * noise).astype(np.float32)


def _graph(module: nn.Module, probe: np.ndarray, names: list[str]) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the libraries that it lacks
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module,
            (torch.from_numpy(probe)[None, None],),
            input_names=["image"],
            output_names=names,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:  # stack traces, with the paths of this machine
        del node.metadata_props[:]
    return graph.SerializeToString()


def _run(graph: bytes, image: np.ndarray) -> list[np.ndarray]:
    from onnxruntime import InferenceSession

    session = InferenceSession(graph, providers=["CPUExecutionProvider"])
    return session.run(None, {"image": image[None, None]})
