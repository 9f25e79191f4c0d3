"""A mosaic's tiles and store: small, and true to what was measured."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import rasterio
from gpr_surveys import IMAGING, LIVE, events, feed

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.envelopes import pack_envelope, unpack_envelope
from radar_despeckle.formats.maps.rounding import rounded
from radar_despeckle.gpr.settings import LiveSettings, SurveySettings
from radar_despeckle.gpr.simulator import random_road, survey
from radar_despeckle.pipelines.live_mosaic import LiveMosaic
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import build_mosaic, write_mosaic

SPECIAL = [0.0, -0.0, np.nan, np.inf, -np.inf, 1e-45, 3e-41, 1.17e-38, 3.4e38, -3.4e38, 1.0, 2.0]


@pytest.fixture(scope="module")
def lane():
    return survey(random_road(12.0, seed=3, bend_radius=15.0), lanes=1)[0]


@pytest.fixture(scope="module")
def folder(lane, tmp_path_factory):
    with Mosaic(tmp_path_factory.mktemp("map"), create=True) as mosaic:
        write_mosaic(mosaic, build_mosaic([lane.line], mosaic, SurveySettings.of(**IMAGING)))
    return mosaic.folder


def any_floats():
    """Of every sign, exponent and leading digits."""
    values = np.random.default_rng(0).integers(2**32, size=10**6, dtype=np.uint32).view(np.float32)
    values[~np.isfinite(values)] = np.nan
    values[: len(SPECIAL)] = SPECIAL
    return values.reshape(100, 100, 100)


def assert_true_to_the_swaths(mosaic):
    """Each value is within 0.5% of the unrounded one, and no cell gains or loses its data."""
    measured = 0
    for name, window in mosaic.tiles().items():
        with rasterio.open(mosaic.folder / name) as file:
            assert file.dtypes[0] == "float32" and file.compression.name == "deflate"
            exact = mosaic.render(window)
            np.testing.assert_allclose(file.read(), exact, rtol=0.005, atol=0)
        measured += np.isfinite(exact).sum()
    return measured


def test_rounding_moves_no_value_by_over_half_a_percent():
    values = any_floats()
    np.testing.assert_allclose(rounded(values).astype(float), values, rtol=0.005, atol=0)


def test_rounding_has_no_bias():
    values = np.random.default_rng(0).lognormal(size=(1000, 1000)).astype(np.float32)
    assert np.mean(rounded(values) / values, dtype=float) == pytest.approx(1, abs=1e-4)


def test_the_store_keeps_every_bit():
    values = any_floats()[:, :7, :3]
    assert unpack_envelope(pack_envelope(values), 100, 3).tobytes() == values.tobytes()


def test_tiles_take_about_a_byte_a_value(folder):
    with Mosaic(folder) as mosaic:
        measured = assert_true_to_the_swaths(mosaic)
    assert sum(path.stat().st_size for path in folder.glob("*.tif")) < 1.1 * measured


def test_tiles_that_are_drawn_again_and_again_lose_nothing_more(lane, tmp_path):
    stream = events(lane, 20)
    for part in (stream[: len(stream) // 2], stream[len(stream) // 3 :]):
        with closing(LiveMosaic(tmp_path, LiveSettings(**LIVE, cell_size=0.02))) as live:
            for start in range(0, len(part), 6):
                feed(live, part[start : start + 6])
                live.write()
    with Mosaic(tmp_path) as mosaic:
        assert assert_true_to_the_swaths(mosaic) > 300_000


@pytest.mark.parametrize("version", [2, 3])
def test_plain_swaths_are_read_and_continued_with_packed_ones(folder, lane, tmp_path, version):
    old = shutil.copytree(folder, tmp_path / "old")

    def stored(query, *values):
        with closing(sqlite3.connect(old / "swaths.sqlite")) as store, store:
            return store.execute(query, values).fetchall()

    with Mosaic(folder) as mosaic:
        plain = [swath.values.astype("<f4").tobytes() for swath in mosaic.store.every()]
    for number, envelope in enumerate(plain, 1):
        stored("UPDATE swaths SET envelope = ? WHERE id = ?", envelope, number)
    stored(f"PRAGMA user_version = {version}")
    LiveMosaic(old, LiveSettings(**LIVE)).close()
    assert stored("PRAGMA user_version") == [(version,)]

    with closing(LiveMosaic(old, LiveSettings(**LIVE))) as live:
        feed(live, events(lane, 20))
        live.write()
        after = [swath.values.tobytes() for swath in live.mosaic.store.every()]
        assert_true_to_the_swaths(live.mosaic)
    assert after[: len(plain)] == plain and len(after) > len(plain)
    assert stored("PRAGMA user_version") == [(4,)]


def test_a_damaged_swath_is_named(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    with closing(sqlite3.connect(copy / "swaths.sqlite")) as store, store:
        (envelope,) = store.execute("SELECT envelope FROM swaths WHERE id = 2").fetchone()
        damaged = envelope[:5000] + bytes([envelope[5000] ^ 1]) + envelope[5001:]
        store.execute("UPDATE swaths SET envelope = ? WHERE id = 2", [damaged])
    with Mosaic(copy) as mosaic, pytest.raises(RadarError, match="swath 2 is damaged"):
        list(mosaic.store.every())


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
    assert compressions() == ["deflate", "zstd"]
    with rasterio.open(folder / "mosaic.vrt") as file:
        np.testing.assert_allclose(file.read(), before, rtol=0.005)
