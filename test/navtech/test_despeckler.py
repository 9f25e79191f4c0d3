import json
import shlex
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from layouts import LIVE, load, scan_in, simulated_scan
from scipy import ndimage

from radar_despeckle import Despeckler, Detector, EdgeMapper, PolarToCartesian, RadarError


@pytest.fixture(scope="module")
def despeckle():
    return Despeckler()


def test_radiate_scores_through_the_command(real_data, radiate):
    command = f"{shlex.quote(sys.executable)} -m radar_despeckle despeckle {{in}} {{out}}"
    scorer = real_data.parent / "tools" / "radar_score.py"
    if not scorer.exists():
        pytest.skip("the scorer is not beside the recordings")
    words = [sys.executable, scorer, radiate / "Navtech_Polar", "--run", command]
    scores = json.loads(subprocess.check_output(words))
    assert scores["next_scan"] <= 9.2
    assert scores["floor_noise"] <= 1.06
    assert scores["peak_loss"] <= 0.5
    assert scores["weak_found"] >= 0.90


def test_oxfords_strong_peaks_survive_at_its_own_resolution(oxford):
    despeckle, losses = Despeckler("oxford"), []
    for path in sorted((oxford / "radar").glob("*.png")):
        scan = load(path)
        raw, clean = (image[:, 11:].astype(np.float32) for image in (scan, despeckle(scan)))
        ring = np.pad(raw, ((16, 16), (0, 0)), mode="wrap")  # azimuth has no ends
        soft = cv2.GaussianBlur(ring, (0, 0), 0.7)
        summit = soft == ndimage.maximum_filter(soft, (13, 53))
        peaks = (summit & (soft > cv2.blur(ring, (53, 13)) + 35))[16:-16]
        peaks[:, :120] = False  # the vehicle itself
        losses.append(abs(raw - clean)[peaks])
        assert np.diff(clean[:, 2500:]).std() < np.diff(raw[:, 2500:]).std() / 4
    losses = np.concatenate(losses)
    print(len(losses), "peaks, worst", losses.max())
    assert len(losses) > 1000
    assert losses.max() <= 4


def test_noise_goes_and_the_level_stays(despeckle):
    raw = simulated_scan()
    clean = despeckle(raw)
    # The typical step between spokes is noise; the large ones are walls.
    before, after = (np.median(abs(np.diff(image.astype(float)))) for image in (raw, clean))
    assert after < before / 3
    assert clean.mean() == pytest.approx(raw.mean(), abs=1)


def test_azimuth_zero_leaves_no_seam(despeckle):
    scan = simulated_scan()
    turned = np.roll(despeckle(np.roll(scan, 200, axis=1)), -200, axis=1)
    difference = abs(turned.astype(int) - despeckle(scan))
    assert difference[:, [0, 1, -2, -1]].max() <= 2


def test_a_crop_gives_nearly_what_the_whole_scan_does(despeckle):
    """The attention blocks pool over the whole image, so its size has some say."""
    scan = simulated_scan()
    difference = abs(despeckle(scan[:288]).astype(int)[:256] - despeckle(scan)[:256])
    assert difference.mean() < 0.5


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (7, 3), (101, 67), (575, 399)])
def test_any_size(despeckle, shape):
    scan = np.random.default_rng(0).integers(1, 60, shape, np.uint8)
    assert despeckle(scan).shape == shape


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [
        (np.uint16, 257),
        (np.uint16, 1),
        (np.float32, 1 / 255),
        (np.float64, 1 / 255),
        (np.float32, 1),
        (np.float32, 257),
    ],
)
def test_every_pixel_type_has_one_scale(despeckle, dtype, scale):
    scan = simulated_scan()
    clean = despeckle((scan * float(scale)).astype(dtype))
    assert clean.dtype == dtype
    assert abs(clean / scale - despeckle(scan)).max() <= 1


def test_floats_are_not_clipped_and_full_scale_is_the_users(despeckle):
    scan = simulated_scan() / np.float32(255)
    scan[300, 100] = 1.5
    assert despeckle(scan)[300, 100] == 1.5
    assert Despeckler(full_scale=1000)(scan * 1000) / 1000 == pytest.approx(
        despeckle(scan), abs=0.004
    )


def test_the_input_is_untouched_and_its_strides_do_not_matter(despeckle):
    scan = simulated_scan()  # read-only, so writing to it would raise
    expected = despeckle(scan)
    for same in (np.asfortranarray(scan), scan[::-1].copy()[::-1], np.dstack([scan] * 3)):
        assert np.array_equal(despeckle(same), expected)


def test_nan_cells_stay_and_spoil_nothing_else(despeckle):
    scan = simulated_scan() / np.float32(255)
    expected = despeckle(scan)
    scan[500, 100], scan[520, 300] = np.nan, np.inf
    clean = despeckle(scan)
    assert np.isnan(clean[500, 100]) and np.isinf(clean[520, 300])
    assert abs(clean - expected)[np.isfinite(scan)].max() < 10 / 255


@pytest.mark.parametrize("value", [0, 255])
def test_a_blank_or_saturated_scan_passes_through(despeckle, value):
    assert (despeckle(np.full((576, 400), value, np.uint8)) == value).all()


def test_dropped_spokes_stay_zero_and_darken_no_neighbour():
    despeckle, scan = Despeckler(**LIVE), scan_in("official_driver")
    scan[200:203] = 0
    clean = despeckle(scan)
    assert not clean[200:203].any()
    assert clean[[199, 203]].mean() == pytest.approx(25, abs=1)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((0, 400), np.uint8), "shape"),
        (np.zeros(400, np.uint8), "shape"),
        (np.zeros((5, 5), np.int32), "int32"),
        (np.arange(75, dtype=np.uint8).reshape(5, 5, 3), "colour"),
        (np.broadcast_to(np.uint8(0), (8000, 8000)), "past the limit"),
    ],
)
def test_bad_images_are_named(despeckle, image, cause):
    with pytest.raises(RadarError, match=cause):
        despeckle(image)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sensor": "radiat"}, "sensor = 'radiat'"),
        ({"device": "gpu"}, "device = 'gpu'"),
        ({"device": "cuda:99"}, "cuda:99 is not available"),
        ({"model": "missing.safetensors"}, "missing.safetensors"),
        ({"modle": "x"}, "no setting 'modle'"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(RadarError, match=cause):
        Despeckler(**settings)


@pytest.mark.parametrize("pipeline", [Despeckler, EdgeMapper, PolarToCartesian, Detector])
def test_any_array_gives_a_finite_result_or_our_error(pipeline):
    built = [pipeline(), pipeline("oxford"), pipeline(**LIVE, azimuth_axis="rows")]
    types = st.sampled_from([np.uint8, np.uint16, np.float32, np.float64, np.int8])

    @settings(max_examples=150)
    @given(st.sampled_from(built), arrays(types, array_shapes(min_dims=1, max_dims=3, max_side=14)))
    def check(run, image):
        try:
            result = run(image)
        except RadarError:
            return
        unmeasured = np.count_nonzero(~np.isfinite(image)) if pipeline is Despeckler else 0
        assert np.count_nonzero(~np.isfinite(result)) <= unmeasured

    check()


@pytest.mark.parametrize("pipeline", [Despeckler, PolarToCartesian, Detector])
def test_any_damage_to_the_metadata_gives_a_result_or_our_error(pipeline):
    run, whole = pipeline("oxford"), scan_in("oxford")[:, :43]

    @settings(max_examples=100)
    @given(
        st.lists(st.tuples(st.integers(0, 399), st.binary(min_size=11, max_size=11))),
        st.integers(0, 10),
    )
    def check(damage, first):
        scan = whole.copy()
        for row, data in damage:
            scan[row, first:11] = list(data[first:])
        try:
            result = run(scan)
        except RadarError:
            return
        assert np.isfinite(result).all()

    check()
