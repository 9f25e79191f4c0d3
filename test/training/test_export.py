from pathlib import Path

import numpy as np
import pytest
from layouts import LIVE, load, save, scan_in, simulated_scan

from radar_despeckle import Despeckler, EdgeMapper
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.stages.dark_areas import DARK
from radar_despeckle.training.export.probes import probe_scan

onnxruntime = pytest.importorskip("onnxruntime")


@pytest.fixture
def exported(cli, tmp_path):
    def export(model, *options):
        cli("export", model, tmp_path / "out.onnx", *options)
        assert (
            str(Path(np.__file__).parents[1]).encode() not in (tmp_path / "out.onnx").read_bytes()
        )
        return onnxruntime.InferenceSession(tmp_path / "out.onnx")

    return export


def assert_same_scans(outputs, scans, stage):
    for ours, theirs in zip(map(stage, scans), outputs, strict=True):
        assert (theirs.dtype, theirs.shape) == (ours.dtype, ours.shape)
        difference = abs(theirs.astype(int) - ours)
        assert difference.max() <= 1
        assert difference.mean() < 0.15


@pytest.mark.parametrize(("model", "sensor"), [("spnet-navtech", "radiate"), ("dggnet", "image")])
def test_the_network_alone_reproduces_the_stages(exported, model, sensor):
    images = np.stack([simulated_scan(index) for index in range(3)]) / np.float32(255)
    # The stage brightens an image's dark areas, which is no part of the network.
    images = images if sensor == "radiate" else images[:, :75, :53] + np.float32(DARK)
    session = exported(model, "--rows", images.shape[1], "--columns", images.shape[2])
    outputs = session.run(None, {"image": images[:, None]})
    exact = {"full_scale": 1.0, "precision": "fp32"}
    despeckled = list(map(Despeckler(sensor, model, **exact), images))
    np.testing.assert_allclose(outputs[0][:, 0], despeckled, atol=1e-4)
    if model == "dggnet":
        edges = list(map(EdgeMapper(sensor, model, edge_gain=1.0, **exact), images))
        np.testing.assert_allclose(outputs[1][:, 0].clip(0), edges, atol=1e-4)


def test_oxford_scans_go_in_as_stored_with_their_faults(exported):
    scans = np.stack([scan_in("oxford", seed) for seed in range(5)])
    scans[1, [0, 1, 200, 399], 10] = 0  # flagged
    scans[2, 50:53] = 0
    scans[3, :, 11:], scans[4] = 255, 0
    session = exported("dggnet-navtech", "--sensor", "oxford", "--edge-gain", 2)
    despeckled, edges = session.run(["despeckled", "edges"], {"scan": scans})
    exact = {"sensor": "oxford", "model": "dggnet-navtech", "precision": "fp32"}
    assert_same_scans(despeckled, scans, Despeckler(**exact))
    assert_same_scans(edges, scans, EdgeMapper(**exact, edge_gain=2.0))
    metadata = session.get_modelmeta().custom_metadata_map
    expected = {"sensor": "oxford", "range_resolution": "0.0432", "metadata_columns": "11"}
    assert expected.items() <= metadata.items()


def test_a_drivers_layout_is_taken_from_its_scan(exported, tmp_path):
    scan = scan_in("mono16_driver")[:, :1001].copy()  # the last working bin is not full
    scan[100, 500] = 9000
    save(tmp_path / "scan.png", scan)
    options = "--like", tmp_path / "scan.png", "--sensor=navtech", "--range-resolution=0.0438"
    (despeckled,) = exported("spnet-navtech", *options).run(None, {"scan": scan[None]})
    assert_same_scans(despeckled, [scan], Despeckler(**LIVE, precision="fp32"))


def test_real_oxford_scans_come_out_as_from_the_library(exported, real_data):
    scans = np.stack([load(path) for path in sorted(real_data.glob("navtech/oxford/radar/*"))[:3]])
    (despeckled,) = exported("spnet-navtech", "--sensor=oxford").run(None, {"scan": scans})
    assert_same_scans(despeckled, scans, Despeckler("oxford", precision="fp32"))


@pytest.mark.parametrize(
    ("sensor", "size", "shape", "metadata_columns"),
    [
        ("radiate", (0, 0), (576, 400), 0),
        ("boreas", (0, 0), (400, 3371), 11),
        ("boreas", (0, 6859), (400, 6859), 11),
        ("mulran", (0, 0), (3360, 400), 0),
        ("mulran", (400, 3371), (400, 3371), 11),
        ("fomo", (0, 0), (400, 6859), 11),
    ],
)
def test_each_data_set_has_its_usual_layout(sensor, size, shape, metadata_columns):
    storage = Sensor(SensorSettings(sensor=sensor)).unpack(probe_scan(sensor, *size)).storage
    assert (storage.image.shape, storage.metadata_columns) == (shape, metadata_columns)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sensor navtech --range-resolution 0.05", "--like, or rows and columns"),
        ("--edge-gain 2", "edge_gain needs --sensor"),
        ("--rows 8", "16 or more"),
        ("--edges-only", "only a DGGNet"),
        ("--sensor radiate --layout image", "are polar"),
        ("--like rings.png --sensor radiate", "blank all the way round"),
        ("--like rings.png --sensor radiate --rows 100", "--like gives the size"),
    ],
)
def test_mistakes_are_named(cli, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "rings.png", simulated_scan() * (np.arange(576) > 9)[:, None])
    assert cause in cli("export", "spnet-navtech", "out.onnx", *options.split(), exit_code=1)
    assert not (tmp_path / "out.onnx").exists()
