import numpy as np
import pytest
import torch
from layouts import simulated_scan

from radar_despeckle import Despeckler
from radar_despeckle.networks import tiles
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.networks.model_files import load_model
from radar_despeckle.networks.pooling import recording_pooled, replaying_pooled
from radar_despeckle.networks.spnet import SPNet

BUNDLED = [("spnet-navtech", "forward"), ("dggnet-navtech", "edges")]


def uneven_image(rows, columns):
    """Dark at one end, so that tiles which pooled for themselves would disagree."""
    image = np.tile(simulated_scan(), (3, 4))[:rows, :columns] / np.float32(255)
    return image * np.linspace(0.2, 1.5, columns, dtype=np.float32)


@pytest.mark.parametrize("shape", [(1000, 1304), (64, 1600), (1600, 400)])
@pytest.mark.parametrize(("model", "method"), BUNDLED)
@torch.inference_mode()
def test_tiles_leave_no_seam(monkeypatch, model, method, shape):
    """With the whole image as the sample, tiles must give the whole image's result."""
    monkeypatch.setattr(tiles, "MAX_BYTES", 0)
    monkeypatch.setattr(tiles.Tiled, "_sample", lambda _, images, *__: images)
    network, image = load_model(model), torch.from_numpy(uneven_image(*shape))[None, None]
    forward = getattr(network, method)
    assert abs(tiles.Tiled(network, forward)(image) - forward(image)).max() < 0.01 / 255


@pytest.mark.parametrize(
    ("network", "method"),
    [
        (SPNet(2, 8, 8, 2, 2), "forward"),
        (SPNet(1, 8, 8, 1, 0, prior="regions"), "forward"),
        (SPNet(4, 8, 8, 3, 1), "forward"),
        (DGGNet(2, [8, 8, 8], 1), "forward"),
        (DGGNet(2, [8, 8, 8], 1), "edges"),
        (DGGNet(1, [8, 8, 8, 8], 2), "edges"),
        (DGGNet(2, [8, 8], 1, without=["gradient"]), "edges"),
    ],
)
@torch.inference_mode()
def test_no_pixel_acts_beyond_the_reach(network, method):
    forward, clean = getattr(network, method), torch.rand(1, 1, 16, 1024)
    with recording_pooled() as shared:
        forward(clean)
    furthest = 0
    for column in range(512, 512 + network.stride):
        marked = clean.clone()
        marked[..., column] = torch.nan
        with replaying_pooled(shared):
            touched = forward(marked)[0, 0].isnan().any(0).nonzero()
        furthest = max(furthest, int(abs(touched - column).max()))
    assert 0.7 * network.reach(forward) < furthest <= network.reach(forward)


def test_a_large_image_never_reaches_the_network_whole(monkeypatch):
    image, sizes = uneven_image(1201, 1403), []
    settings = {"sensor": "image", "model": "spnet-navtech", "device": "cpu", "full_scale": 1.0}
    untiled = Despeckler(**settings)
    whole, bytes_a_feature = untiled(image), 2 if untiled.runtime.name == "eager bf16" else 4
    monkeypatch.setattr(tiles, "MAX_BYTES", 4 * bytes_a_feature * 640**2)
    despeckler = Despeckler(**settings)
    with torch.nn.modules.module.register_module_forward_pre_hook(
        lambda module, inputs: sizes.append(inputs[0].numel()) if hasattr(module, "tail") else None
    ):
        difference = 255 * abs(despeckler(image) - whole)
    assert len(sizes) > 4 and max(sizes) <= 640**2
    assert difference.mean() < 0.2
