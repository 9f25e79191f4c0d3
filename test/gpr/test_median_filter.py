import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import save_file

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.gpr.roads import grey_slices
from radar_despeckle.evaluation.gpr.tables import median_methods, psnr_gains, windows_per_pixel
from radar_despeckle.formats.gpr import list_lines, read_line
from radar_despeckle.gpr import median_filter
from radar_despeckle.gpr.median_filter import ClassicMedian, LearnedMedian, bordered, pixel_states
from radar_despeckle.gpr.median_filter.window_medians import replace_by_medians
from radar_despeckle.gpr.simulator.noise import NOISES, add_noise
from radar_despeckle.gpr.swath import Window
from radar_despeckle.pipelines.survey import temporary_mosaic

both_filters = pytest.mark.parametrize("kind", [LearnedMedian, ClassicMedian])


@pytest.fixture(scope="module")
def slices():
    return grey_slices("test", 16)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def noisy(slices, rng):
    """Floats with both kinds of noise, a hole and a slanting edge of no-data."""
    image = add_noise(slices[1][:150, :170] / np.float32(255), "gaussian", rng, variance=0.003)
    image[:, 80:] = add_noise(image[:, 80:], "impulse", rng)
    image[40:60, 70:100] = image[np.tril_indices(150, -100)] = np.nan
    return image


def window(image, y, x, side):
    reach = side // 2
    values = image[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    return np.sort(values[~np.isnan(values)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("sides", [[3], [5], [7], [0, 3, 5, 7], [0] * 9 + [7], [7] * 9 + [3]])
def test_medians_are_those_of_the_measured_pixels(rng, dtype, sides):
    image = rng.normal(size=(12, 53)).astype(dtype)
    image[rng.random(image.shape) < 0.1] = np.nan
    windows = (rng.choice(sides, image.shape) * ~np.isnan(image)).astype(np.uint8)
    output, expected = image.copy(), image.copy()
    computed = replace_by_medians(bordered(image), windows, output)
    assert 1 <= computed / np.count_nonzero(windows) < 1.6
    for y, x in np.argwhere(windows):
        values = window(image, y, x, int(windows[y, x]))
        expected[y, x] = values[(len(values) - 1) // 2]
    np.testing.assert_array_equal(output, expected)


def test_the_classic_filter_is_the_textbook_one(slices, rng):
    image = add_noise(slices[2][:30, :40], "impulse", rng, density=0.6)
    expected, windows = image.copy(), 0
    for y, x in np.ndindex(image.shape):
        for side in (3, 5, 7):
            values = window(image, y, x, side)
            low, median, high = values[[0, (len(values) - 1) // 2, -1]]
            windows += 1
            if low < median < high:
                expected[y, x] = image[y, x] if low < image[y, x] < high else median
                break
        else:
            expected[y, x] = median
    filtered, counted = ClassicMedian().counted(image)
    np.testing.assert_array_equal(filtered, expected)
    assert counted == windows > 1.2 * image.size


@pytest.mark.parametrize("noise", NOISES)
def test_one_policy_matches_the_best_median_on_every_noise(slices, noise):
    gains = psnr_gains(slices, noise, median_methods(LearnedMedian()), seed=0)
    ours = gains.pop("Learned adaptive median")
    assert ours > max(gains.values()) - 0.1
    assert ours > {"gaussian": 9.97, "impulse": 3.28}.get(noise, 0)


def test_it_takes_30_percent_fewer_windows_on_impulses(slices):
    ours, classic = (
        windows_per_pixel(median, slices[:4], "impulse", seed=0)
        for median in (LearnedMedian(), ClassicMedian())
    )
    assert 0.19 < ours < 0.7 * classic


@pytest.mark.parametrize("contrast", [25, 200])
@pytest.mark.parametrize("end", [(0, 511), (140, 511), (511, 511), (511, 90), (511, 0)])
def test_a_crack_one_cell_wide_survives(slices, end, contrast):
    crack = cv2.line(np.zeros((512, 512), np.uint8), (0, 0), end, 1)
    crack = np.roll(crack, 30, axis=0 if end[1] < 511 else 1)
    images = np.array([cv2.add(clean, crack * np.uint8(contrast)) for clean in slices])
    loss = images.astype(int) - LearnedMedian()(images)
    assert (loss[:, crack > 0] < contrast / 4).mean() > 0.99
    assert (ClassicMedian()(images[1]) < images[1])[crack > 0].mean() > 0.3


def test_clean_slices_are_left_almost_alone(slices):
    change = np.abs(LearnedMedian()(np.array(slices)).astype(int) - slices)
    assert (change > 2).mean() < 0.001


def test_real_slices_are_left_almost_alone(real_data):
    lines = [read_line(path) for path in list_lines(real_data / "gpr/flagogna")]
    with temporary_mosaic(lines, permittivity=9.0, max_depth=8.0, median_filter=False) as mosaic:
        real = mosaic.render(Window(-1 + 27j, mosaic.layout.cell, 560, 1040))
        change = np.abs(LearnedMedian()(real) - real) / mosaic.white_levels()[:, None, None]
    assert np.isfinite(change).mean() > 0.8
    assert np.nanmax(change) > 0 and (change > 2 / 255).mean() < 0.001


@both_filters
def test_tiles_with_a_margin_equal_the_whole(kind, noisy, monkeypatch):
    median = kind()
    whole, reach = median(noisy), median.reach
    for top, left in ((reach, reach), (37, 61), (90, 23)):
        part = noisy[top - reach : top + 40 + reach, left - reach : left + 50 + reach]
        inside = median(part)[reach:-reach, reach:-reach]
        np.testing.assert_array_equal(inside, whole[top : top + 40, left : left + 50])
    windows = median.counted(noisy)[1]
    monkeypatch.setattr(median_filter, "_STRIP_PIXELS", 1)
    np.testing.assert_equal(median.counted(noisy), (whole, windows))


@both_filters
@pytest.mark.parametrize("marker", [-9999.0, np.inf])
def test_no_data_neither_bleeds_nor_is_filled(kind, noisy, marker):
    missing = np.isnan(noisy)
    filtered = kind()(noisy)
    assert np.array_equal(np.isnan(filtered), missing)
    marked = kind()(np.where(missing, np.float32(marker), noisy), no_data=-9999)
    np.testing.assert_array_equal(marked, np.where(missing, marker, filtered))
    framed = kind()(np.pad(noisy, 9, constant_values=np.nan))
    np.testing.assert_array_equal(framed[9:-9, 9:-9], filtered)


def test_noise_is_removed_up_to_the_edge_of_the_data(rng):
    image = add_noise(np.full((400, 60), 0.5, np.float32), "impulse", rng)
    image[:, 30:] = np.nan
    assert (LearnedMedian()(image)[:, 27:30] == 0.5).mean() > 0.99


@both_filters
@pytest.mark.parametrize("gain", [2.0**-40, 2.0**30])
def test_the_scale_of_the_values_does_not_matter(kind, noisy, gain):
    np.testing.assert_array_equal(kind()(noisy * gain), kind()(noisy) * gain)


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [("uint16", 257, 0), ("int16", 1, -900), (">f4", 1, 0), ("int32", 1, 2**30), ("f8", 1e-3, 5)],
)
def test_every_type_gives_what_8_bits_do(slices, rng, dtype, gain, offset):
    def convert(image):
        return (image.astype(float) * gain + offset).astype(dtype)

    image = add_noise(slices[3][:200, :200], "gamma", rng)
    filtered = LearnedMedian()(convert(image))
    assert filtered.dtype == np.dtype(dtype)
    assert (filtered == convert(LearnedMedian()(image))).mean() > 0.999


@both_filters
@settings(max_examples=60)
@given(arrays(np.float32, st.tuples(st.integers(1, 20), st.integers(1, 40))))
def test_any_image_comes_back_with_only_its_own_values(kind, image):
    filtered = kind()(image)
    finite = np.isfinite(image)
    np.testing.assert_array_equal(filtered[~finite], image[~finite])
    assert np.isin(filtered[finite], image[finite]).all()
    states = pixel_states.pixel_states(bordered(np.where(finite, image, np.float32(np.nan))))
    assert 0 <= states.min() <= states.max() < pixel_states.COUNT


@pytest.mark.parametrize("image", [np.zeros(5), np.zeros((0, 4)), np.zeros((3, 3), complex)])
def test_what_is_not_an_image_is_refused(image):
    with pytest.raises(RadarError, match="expected numbers as rows x columns"):
        LearnedMedian()(image)


@pytest.mark.parametrize(
    ("metadata", "side", "message"),
    [
        ({"network": "spnet"}, 3, "is not a policy"),
        ({"format_version": "2"}, 3, "has format version 2"),
        ({}, 9, "is damaged"),
    ],
)
def test_a_bad_policy_is_named(tmp_path, metadata, side, message):
    metadata = {"network": "median-policy", "format_version": "1", **metadata}
    save_file({"windows": np.full(pixel_states.SHAPE, side, np.uint8)}, tmp_path / "p", metadata)
    with pytest.raises(RadarError, match=message):
        LearnedMedian(tmp_path / "p")
    with pytest.raises(RadarError, match="not a readable"):
        LearnedMedian(tmp_path / "missing")


def test_filtering_needs_no_torch():
    script = (
        "import sys, numpy; from radar_despeckle.gpr.median_filter import LearnedMedian;"
        "LearnedMedian()(numpy.ones((9, 9), 'u1')); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
