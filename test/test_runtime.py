import numpy as np
import pytest
import torch
from layouts import simulated_scan

from radar_despeckle import Despeckler, EdgeMapper
from radar_despeckle.networks.model_files import load_model
from radar_despeckle.networks.runtime import make_runtime

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
# The model, its method, and output counts for each unit of that method's result.
CASES = [("spnet-navtech", "forward", 255), ("dggnet-navtech", "edges", 3 * 255)]


def values(index=0):
    return simulated_scan(index) / np.float32(255)


@torch.no_grad()
def plain(model, method, image, dtype=torch.float32):
    network = load_model(model).to(dtype)
    return getattr(network, method)(torch.from_numpy(image)[None, None])[0, 0].numpy()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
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
