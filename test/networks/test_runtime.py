import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from layouts import save, simulated_scan

from radar_despeckle import Despeckler, EdgeMapper
from radar_despeckle.navtech.geometry.cartesian import Geometry, Grid, draw, quarters_of
from radar_despeckle.navtech.geometry.device_remap import DeviceRemap
from radar_despeckle.networks.model_files import load_model
from radar_despeckle.networks.runtime import make_runtime

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
needs_recent_torch = pytest.mark.skipif(torch.__version__ < "2.13", reason="torch before 2.13")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]
# The model, its method, and output counts for each unit of that method's result.
CASES = [("spnet-navtech", "forward", 255), ("dggnet-navtech", "edges", 3 * 255)]


def values(index=0):
    return simulated_scan(index) / np.float32(255)


@torch.no_grad()
def plain(model, method, image, dtype=torch.float32):
    network = load_model(model).to(dtype)
    return getattr(network, method)(torch.from_numpy(image)[None, None])[0, 0].numpy()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("model", "method", "counts"), CASES)
def test_tuned_paths_stay_within_two_counts_of_plain_fp32(device, model, method, counts):
    network = load_model(model)
    run = make_runtime(network, getattr(network, method), torch.device(device), reduced=True)
    # On CUDA these run eagerly, capture, replay, change shape, capture anew and change back.
    images = [values(0), values(1), values(2), values(0)[:288], values(1)[:288], values(3)]
    results = [run(image) for image in images]
    for image, result in zip(images, results, strict=True):
        assert abs(result - plain(model, method, image)).max() * counts <= 2


@pytest.mark.parametrize(("model", "method", "counts"), CASES)
def test_half_precision_is_enough(model, method, counts):
    """What CUDA computes in, on the CPU."""
    image = values()[:192]
    half = plain(model, method, image, torch.float16)
    assert half.dtype == np.float32
    assert abs(half - plain(model, method, image)).max() * counts <= 2


@pytest.mark.parametrize(("model", "method", "counts"), CASES)
def test_no_step_reads_a_value_back(model, method, counts):
    """A CUDA graph cannot hold one that does, and on the meta device it would raise."""
    forward = getattr(load_model(model).to("meta"), method)
    assert forward(torch.empty(1, 1, 64, 64, device="meta")).shape == (1, 1, 64, 64)


@pytest.mark.parametrize("pipeline", [Despeckler, EdgeMapper])
def test_auto_logs_its_choice(pipeline, caplog):
    expected = "cuda" if torch.cuda.is_available() else "cpu"
    with caplog.at_level("INFO", "radar_despeckle"):
        assert pipeline(device="auto").device == expected
    assert f"using {expected}" in caplog.text


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("size", [300, 301])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
def test_the_device_draws_what_opencv_draws(device, size, scale):
    remap = DeviceRemap(torch.device(device))
    for index, min_range in enumerate((0.0, 0.0, 0.0, 4.0)):
        geometry = Geometry(400, 576, 0.17, 0.085, Grid(size, 0.7, min_range))
        quarters = quarters_of(simulated_scan(index).T.astype(scale.dtype) * scale, clockwise=True)
        ours, theirs = remap(quarters, geometry), draw(quarters, geometry)
        assert ours.dtype == theirs.dtype
        counts = abs(ours.astype(float) - theirs) / scale
        assert counts.max() <= 2  # OpenCV 4 interpolates in steps of 1 / 32
        assert counts.mean() < 0.1


@needs_recent_torch
@pytest.mark.parametrize(("model", "method", "counts"), CASES)
def test_each_network_compiles_as_one_graph(model, method, counts):
    forward = torch.compile(getattr(load_model(model), method), backend="eager", fullgraph=True)
    image = values()[:64, :64]
    with torch.no_grad():
        result = forward(torch.from_numpy(image)[None, None])[0, 0].numpy()
    assert abs(result - plain(model, method, image)).max() * counts < 0.01


@needs_recent_torch
@pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler")
@pytest.mark.parametrize("device", DEVICES)
def test_fused_kernels_give_the_same_scan(device):
    scan, fused = simulated_scan(), Despeckler(device=device, fuse_kernels=True)
    fused.warm_up()
    assert abs(fused(scan).astype(int) - Despeckler(device=device)(scan)).max() <= 1


@needs_recent_torch
def test_fusing_without_a_compiler_is_one_line(tmp_path):
    save(tmp_path / "a.png", simulated_scan())
    words = "despeckle", "a.png", "b.png", "--fuse-kernels", "--device", "cpu"
    result = subprocess.run(
        [sys.executable, "-m", "radar_despeckle", *words],
        cwd=tmp_path,
        env=os.environ | {"CXX": "absent", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "fuse_kernels" in result.stderr
    assert "compiler" in result.stderr
