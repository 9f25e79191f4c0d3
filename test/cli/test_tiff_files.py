"""A TIFF comes back with all that it came with."""

import cv2
import numpy as np
import pytest
import rasterio
from layouts import load, save, simulated_scan

from radar_despeckle import Despeckler
from radar_despeckle.navtech.simulator.speckle import speckle

PLACE = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_000)}


def speckled(level, seed=0):
    return level * speckle((64, 80), 4, np.random.default_rng(seed))


def write_map(path, bands, **profile):
    shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    with rasterio.open(path, "w", "GTiff", dtype=bands.dtype, **shape, **PLACE, **profile) as file:
        file.write(bands)
    return path


@pytest.mark.parametrize(
    ("dtype", "no_data"), [("float32", -9999), ("float32", np.nan), ("uint16", 0), ("int16", -1)]
)
def test_a_geotiff_keeps_its_place_bands_and_no_data(cli, tmp_path, dtype, no_data):
    bands = np.array([speckled(300), speckled(40, seed=1)])
    bands[:, :, :20] = no_data
    source = write_map(tmp_path / "sar.tif", bands.astype(dtype), nodata=no_data, compress="lzw")
    cli("despeckle", source, tmp_path / "clean.tif", "--sensor", "image")
    with rasterio.open(tmp_path / "clean.tif") as file:
        assert (file.crs, file.transform) == (PLACE["crs"], PLACE["transform"])
        assert file.dtypes == (dtype, dtype)
        clean = file.read(masked=True)
    assert clean.mask[:, :, :20].all() and not clean.mask[:, :, 20:].any()
    for band, level in zip(clean[:, :, 20:], (300, 40), strict=True):
        assert band.std() < level * 0.25 / 4
        assert band[:, :2].mean() == pytest.approx(level, rel=0.08)  # beside the no-data


def test_decibels_stored_as_scaled_integers(cli, tmp_path):
    source = write_map(tmp_path / "db.tif", np.int16(2000 * np.log10(speckled(0.1)))[None])
    with rasterio.open(source, "r+") as file:
        file.scales = (0.01,)
    words = "despeckle", source, tmp_path / "clean.tif", "--sensor", "image"
    assert "set decibels" in cli(*words, exit_code=1)
    assert not (tmp_path / "clean.tif").exists()
    cli(*words, "--decibels")
    with rasterio.open(tmp_path / "clean.tif") as file:
        clean = file.read(1) * file.scales[0]
    assert clean.mean() == pytest.approx(-20, abs=0.3)
    assert clean.std() < 0.5


def test_every_page_is_kept(cli, tmp_path):
    pages = [np.uint16(speckled(400, seed)[: 64 - 8 * seed]) for seed in range(3)]
    cv2.imwritemulti(str(tmp_path / "stack.tif"), pages)
    cli("despeckle", tmp_path / "stack.tif", tmp_path / "clean.tif", "--sensor", "image")
    cli("denoise", tmp_path / "stack.tif", tmp_path / "median.tif")
    clean, median = (
        cv2.imreadmulti(str(tmp_path / name), flags=cv2.IMREAD_UNCHANGED)[1]
        for name in ("clean.tif", "median.tif")
    )
    for page, despeckled, denoised in zip(pages, clean, median, strict=True):
        assert abs(despeckled.astype(int) - Despeckler("image")(page)).max() <= 1
        assert denoised.shape == page.shape and denoised.std() < page.std()


def test_what_cannot_hold_a_stack_says_so(cli, tmp_path):
    stack = tmp_path / "stack.tif"
    cv2.imwritemulti(str(stack), [simulated_scan(0), simulated_scan(1)])
    assert "place, pages" in cli("despeckle", stack, tmp_path / "one.png", exit_code=1)
    said = cli("enhance", stack, tmp_path / "out", "--sensor", "radiate", exit_code=1)
    assert "has 2 pages or bands" in said


def test_a_folder_holds_its_scale_or_asks_before_it_writes(cli, tmp_path):
    scans = [simulated_scan(index).astype(np.uint16) for index in range(2)]
    scans[0][:, :8] = 300
    for index, scan in enumerate(scans):
        save(tmp_path / "scans" / f"{index}.png", scan)
        save(tmp_path / "ten_bits" / f"{index}.png", scan * 4)
    cli("despeckle", tmp_path / "scans", tmp_path / "clean")
    expected = Despeckler(full_scale=255)(scans[0])
    assert abs(load(tmp_path / "clean" / "0.png").astype(int) - expected).max() <= 1
    said = cli("despeckle", tmp_path / "ten_bits", tmp_path / "nothing", exit_code=1)
    assert said.count("set full_scale") == 1
    assert not (tmp_path / "nothing").exists()
