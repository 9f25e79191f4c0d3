import shutil

import numpy as np
import rasterio

from radar_despeckle.formats.maps.geotiff import map_crs, write_geotiff
from radar_despeckle.pipelines.mosaic import Mosaic


def test_a_tile_needs_no_codec_and_takes_room_only_where_it_was_measured(tmp_path):
    bands, path = np.full((2, 512, 512), np.nan, np.float32), tmp_path / "tile.tif"
    bands[:, 100:200] = np.random.default_rng(0).random((2, 100, 512))
    write_geotiff(path, bands, (0, 1, 0, 9, 0, -1), map_crs(""), {}, [{"NAME": "a"}] * 2)
    with rasterio.open(path) as file:
        assert file.compression is None
        np.testing.assert_array_equal(file.read(), bands)
    assert path.stat().st_size < 0.26 * bands.nbytes


def test_zstandard_tiles_are_read_beside_new_ones_and_replaced(real_data, tmp_path):
    folder = shutil.copytree(real_data / "released/605db1b/mosaic", tmp_path / "old")

    def compressions():
        return [
            rasterio.open(path).profile.get("compress") for path in sorted(folder.glob("*.tif"))
        ]

    with rasterio.open(folder / "mosaic.vrt") as file:
        before = file.read()
    assert compressions() == ["zstd", "zstd"]
    with Mosaic(folder, create=True) as mosaic:
        mosaic.store.add([], [], {min(mosaic.store.tiles())})
        list(mosaic.write_tiles())
    assert compressions() == [None, "zstd"]
    with rasterio.open(folder / "mosaic.vrt") as file:
        np.testing.assert_allclose(file.read(), before, rtol=1e-4)
