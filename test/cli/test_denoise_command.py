import numpy as np
import pytest
import rasterio
from click.testing import CliRunner

from radar_despeckle.cli import main
from radar_despeckle.formats.images import read_image, write_image
from radar_despeckle.gpr.median_filter import ClassicMedian, LearnedMedian
from radar_despeckle.gpr.simulator.noise import add_noise
from radar_despeckle.pixels import to_pixels, type_scale

CLEAN = np.tile(np.linspace(0.2, 0.8, 90, dtype=np.float32), (70, 1))
NOISY = add_noise(CLEAN, "impulse", np.random.default_rng(0))


def denoise(*arguments):
    return CliRunner().invoke(main, ["denoise", *map(str, arguments)])


def save(path, dtype="uint8"):
    image = to_pixels(NOISY, np.dtype(dtype), type_scale(np.dtype(dtype)))
    write_image(path, image)
    return image


@pytest.mark.parametrize(
    ("name", "dtype"), [("a.png", "uint8"), ("a.png", "uint16"), ("a.tif", "float32")]
)
def test_an_image_is_cleaned_and_keeps_its_type(tmp_path, name, dtype):
    save(tmp_path / name, dtype)
    assert denoise(tmp_path / name, tmp_path / "out" / name).exit_code == 0
    result = read_image(tmp_path / "out" / name)
    assert result.dtype == dtype
    assert np.abs(result / type_scale(result.dtype) - CLEAN).mean() < 0.002


def test_a_folder_keeps_its_names_and_the_options_reach_the_filter(tmp_path):
    image = save(tmp_path / "in" / "a.png")
    save(tmp_path / "in" / "b.tif")
    assert denoise(tmp_path / "in", tmp_path / "out", "--classic", "--no-data", 0).exit_code == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        ".written-denoise.json",
        "a.png",
        "b.tif",
    ]
    result = read_image(tmp_path / "out" / "a.png")
    np.testing.assert_array_equal(result, ClassicMedian()(image, no_data=0))
    np.testing.assert_array_equal(result == 0, image == 0)


def test_a_geotiff_keeps_its_bands_place_tags_and_no_data(tmp_path):
    bands = np.stack([NOISY, 5 * NOISY[::-1]])
    bands[:, :20, :30] = -9999
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.01, 0, 5e5, 0, -0.01, 53e5)}
    layout = {"count": 2, "height": 70, "width": 90, "dtype": "float32", "nodata": -9999}
    with rasterio.open(tmp_path / "a.tif", "w", **layout, **place) as file:
        file.write(bands)
        file.update_tags(PERMITTIVITY="6")
        file.update_tags(2, DEPTH="0.3")
        file.descriptions, file.scales = ("top", "bottom"), (1, 0.5)
    assert denoise(tmp_path / "a.tif", tmp_path / "b.tif").exit_code == 0
    with rasterio.open(tmp_path / "b.tif") as file:
        np.testing.assert_array_equal(file.read(), LearnedMedian()(bands, no_data=-9999))
        assert (file.crs, file.transform, file.nodata) == (*place.values(), -9999)
        assert (file.tags()["PERMITTIVITY"], file.tags(2)["DEPTH"]) == ("6", "0.3")
        assert (file.descriptions, file.scales) == (("top", "bottom"), (1, 0.5))
    assert "would lose its place" in denoise(tmp_path / "a.tif", tmp_path / "b.png").output
    contradicted = denoise(tmp_path / "a.tif", tmp_path / "c.tif", "--no-data", 0)
    assert "no-data is -9999, not 0" in contradicted.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in/a.png in/a.png --overwrite", "would replace the input"),
        ("in in --overwrite", "would replace the input"),
        ("in/a.png old.png", "pass --overwrite"),
        ("in new.png", "the output must be one too"),
        ("in/a.png new.txt", "name an image"),
        ("broken.tif new.tif", "cannot read broken.tif"),
        ("in/a.png new.png --median-policy old.png", "not a readable safetensors"),
        ("in/a.png new.png --median-policy p --classic", "takes no policy"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(tmp_path, monkeypatch, arguments, message):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in" / "a.png")
    save(tmp_path / "old.png")
    (tmp_path / "broken.tif").write_bytes(b"II*\0 cut")
    before = contents()
    result = denoise(*arguments.split())
    assert result.exit_code == 1 and message in result.output
    assert contents() == before
