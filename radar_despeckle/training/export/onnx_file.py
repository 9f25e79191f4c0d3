"""A model as an ONNX file, which is written only if ONNX Runtime gives our own result."""

import logging
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.navtech.sensors.layouts import LAYOUTS
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.networks.model_files import NETWORKS, load_model
from radar_despeckle.training.export.graphs import ImageGraph, ScanGraph
from radar_despeckle.training.export.probes import probe_image, probe_scan
from radar_despeckle.training.export.settings import ExportSettings

FORMAT_VERSION, OPSET = 1, 18


class _Export(NamedTuple):
    graph: ImageGraph | ScanGraph
    input_name: str
    probe: np.ndarray  # one item of a batch
    expected: list[np.ndarray]  # for the probe
    full_scale: float
    tolerance: float  # counts of 255
    metadata: dict[str, object]


def export_onnx(
    model: str, output: Path, settings: ExportSettings, like: np.ndarray | None = None
) -> float:
    """Write the graph, and return by how many counts of 255 ONNX Runtime's results differ."""
    if not all(find_spec(library) for library in ("onnx", "onnxscript", "onnxruntime")):
        raise RadarError("export needs more libraries: in the clone, pip install '.[onnx]'")
    network = load_model(model)
    if settings.edges_only and not isinstance(network, DGGNet):
        raise RadarError(f"model '{model}' is an SP-Net, and only a DGGNet gives edges")
    if settings.sensor == "auto":
        wraps = model not in NETWORKS if settings.layout == "auto" else settings.layout == "polar"
        export = _of_images(ImageGraph(network, settings.edges_only, wraps), wraps, settings)
    else:
        export = _of_scans(ImageGraph(network, settings.edges_only, True), model, settings, like)
    contents = _serialised(export, {"format_version": FORMAT_VERSION, "model": Path(model).name})
    difference = _difference(contents, export)
    if not difference <= export.tolerance:
        raise RadarError(f"ONNX Runtime's result differs from ours by {difference:.2g} counts")
    with atomic_output(output) as draft:
        draft.write_bytes(contents)
    return difference


def _of_images(graph: ImageGraph, wraps: bool, settings: ExportSettings) -> _Export:
    for name in ("range_resolution", "azimuth_axis", "full_scale", "edge_gain"):
        if getattr(settings, name) != getattr(ExportSettings(), name):
            raise RadarError(f"{name} needs --sensor or --like")
    probe = probe_image(settings.rows, settings.columns)[None]
    with torch.inference_mode():
        expected = [output[0].numpy() for output in graph(torch.from_numpy(probe)[None])]
    metadata: dict[str, object] = {"layout": "polar" if wraps else "image"}
    return _Export(graph, "image", probe, expected, 1.0, 0.25, metadata)


def _of_scans(
    inner: ImageGraph, model: str, settings: ExportSettings, like: np.ndarray | None
) -> _Export:
    if settings.layout == "image":
        raise RadarError(f"the scans of sensor {settings.sensor} are polar: leave layout out")
    if like is None:
        like = probe_scan(settings.sensor, settings.rows, settings.columns)
    elif settings.rows or settings.columns:
        raise RadarError("--like gives the size: leave rows and columns out")
    radar = settings.only(SensorSettings)
    scan = Sensor(SensorSettings(**radar)).unpack(like)
    scan.require_scale()
    if scan.counts.dtype.kind == "f" or scan.missing is not None:
        raise RadarError(
            "the graph cannot fill missing cells, so it takes no scans of floats, and none with "
            "ranges that are blank all the way round"
        )
    exact = {**radar, "model": model, "device": "cpu", "precision": "fp32"}
    expected = [] if settings.edges_only else [Despeckler(**exact)(like)]
    if "edges" in inner.names:
        expected.append(EdgeMapper(**exact, edge_gain=settings.edge_gain)(like))
    metadata: dict[str, object] = {
        "sensor": settings.sensor,
        "azimuth_axis": "rows" if scan.storage.azimuth_rows else "columns",
        "metadata_columns": scan.storage.metadata_columns,
        "range_resolution": scan.bin_size,
        "first_range": scan.first_range,
        "full_scale": scan.full_scale,
        "edge_gain": settings.edge_gain,
    }
    graph = ScanGraph(inner, scan, LAYOUTS[settings.sensor].flags_validity, settings.edge_gain)
    return _Export(graph, "scan", scan.storage.image, expected, scan.full_scale, 2, metadata)


def _serialised(export: _Export, metadata: dict[str, object]) -> bytes:
    for library in ("torch.onnx", "onnxscript"):  # they list what they lack, and what they skip
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            export.graph.eval(),
            (torch.from_numpy(np.stack([export.probe] * 2)),),  # a batch of one would stay so
            input_names=[export.input_name],
            output_names=export.graph.names,
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    for node in proto.graph.node:  # stack traces, with the paths of this machine
        del node.metadata_props[:]
    for key, value in (metadata | export.metadata).items():
        proto.metadata_props.add(key=key, value=str(value))
    return proto.SerializeToString()


def _difference(contents: bytes, export: _Export) -> float:
    from onnxruntime import InferenceSession

    session = InferenceSession(contents, providers=["CPUExecutionProvider"])
    outputs = np.array(session.run(None, {export.input_name: export.probe[None]}), np.float32)
    return float(abs(outputs[:, 0] - export.expected).max() * 255 / export.full_scale)
