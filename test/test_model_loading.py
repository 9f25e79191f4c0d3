import cv2
import numpy as np
import pytest
import torch
from layouts import simulated_scan
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from radar_despeckle import Despeckler, RadarError
from radar_despeckle.networks.model_files import BUNDLED, load_model, model_bytes
from radar_despeckle.networks.otsu import otsu_threshold

SHIPPED = BUNDLED / "spnet-navtech.safetensors"


def test_a_saved_model_opens_by_path(tmp_path):
    path = tmp_path / "mine.safetensors"
    path.write_bytes(model_bytes(load_model("dggnet-navtech")))
    scan = simulated_scan()
    assert np.array_equal(Despeckler(model=path)(scan), Despeckler(model="dggnet-navtech")(scan))


def test_a_pickle_is_never_loaded(tmp_path):
    torch.save(load_file(SHIPPED), tmp_path / "model.pt")
    with pytest.raises(RadarError, match="not a readable safetensors file"):
        load_model(str(tmp_path / "model.pt"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": "99"}, "format version 99"),
        ({"network": "unet"}, "does not say"),
        ({"architecture": "{}"}, "do not fit"),
        ({"architecture": "not json"}, "do not fit"),
    ],
)
def test_wrong_metadata_is_named(tmp_path, change, cause):
    with safe_open(SHIPPED, "pt") as file:
        save_file(load_file(SHIPPED), tmp_path / "model", file.metadata() | change)
    with pytest.raises(RadarError, match=cause):
        load_model(str(tmp_path / "model"))


def test_otsu_agrees_with_opencv():
    scan = simulated_scan()
    threshold = otsu_threshold(torch.tensor(scan)[None, None] / 255).item() * 255
    assert threshold == pytest.approx(
        cv2.threshold(scan, 0, 255, cv2.THRESH_OTSU)[0] + 0.5, abs=0.01
    )
