import json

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
SIZES = {"fold": 2, "outer": 16, "inner": 16, "cascades": 1, "refine": 0}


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
        ({"architecture": "[1]"}, "do not fit"),
        *(
            ({"architecture": json.dumps(SIZES | {name: size})}, "do not fit")
            for name in SIZES
            for size in (10**9, 1e9, 10**30, -1)
            if (name, size) != ("refine", -1)  # which builds none, as 0 does
        ),
        *(
            ({"network": "dggnet", "architecture": json.dumps({"fold": 2, **sizes})}, "do not fit")
            for sizes in ({"widths": [8, 8], "blocks": 10**9}, {"widths": [8] * 10**6, "blocks": 0})
        ),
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


@pytest.mark.parametrize(("odd", "like"), [(np.nan, 0.0), (np.inf, 1.0), (-np.inf, 0.0)])
def test_otsu_counts_what_is_not_finite_inside_its_histogram(odd, like):
    scans = torch.tensor(simulated_scan()).repeat(2, 1, 1, 1) / 255
    scans[0, 0, :9], scans[1, 0, :9] = odd, like
    first, second = otsu_threshold(scans)
    assert first == second
