"""Whatever the bytes, a reader gives a result or a RadarError."""

from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from layouts import save, simulated_scan, write_dataset, write_radiate

from radar_despeckle import RadarError
from radar_despeckle.formats.bags.codec import Codec
from radar_despeckle.formats.bags.message_fields import decode_image, image_fields
from radar_despeckle.formats.bags.stream import message_stream
from radar_despeckle.formats.bags.writer import codec_for, write_bag
from radar_despeckle.formats.images import read_image
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.navtech.settings import ScanSettings

SMALL = simulated_scan()[:24, :16]


@st.composite
def damaged(draw, whole):
    """Random bytes, or `whole` with some overwritten and perhaps cut short."""
    if draw(st.integers(0, 9)) == 0:
        return draw(st.binary(max_size=200))
    data = bytearray(whole)
    patches = st.binary(min_size=1, max_size=8) | st.sampled_from(
        [b",", b"\n", b"nan", b"e999", b"-", b'"']
    )
    for _ in range(draw(st.integers(0, 4))):
        start, patch = draw(st.integers(0, len(data) - 1)), draw(patches)
        data[start : start + len(patch)] = patch
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


def read_all(path):
    """The number of messages, or None if the recording is refused."""
    with suppress(RadarError):
        recording, messages = open_recording(path), 0
        for _, frame in message_stream(recording, Codec()):
            messages += 1
            with recording.skipping_failure():
                assert frame is None or frame.read().ndim == 2
        return messages


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".bmp", ".pgm"])
def test_images(tmp_path, suffix):
    path = tmp_path / f"scan{suffix}"

    @settings(max_examples=300)
    @given(damaged(cv2.imencode(suffix, SMALL)[1].tobytes()))
    def check(data):
        path.write_bytes(data)
        with suppress(RadarError):
            assert read_image(path).ndim == 2

    check()


@pytest.mark.parametrize("sensor", ["radiate", "oxford", "boreas", "mulran"])
def test_data_sets_text_files(tmp_path, sensor):
    root = write_dataset(tmp_path, sensor, scans=1)
    save(next(root.rglob("*.png")), SMALL)
    originals = {p: p.read_bytes() for p in sorted([*root.rglob("*.txt"), *root.rglob("*.csv")])}
    assert read_all(root) >= 3

    @settings(max_examples=200)
    @given(st.sampled_from(list(originals)), st.data())
    def check(path, data):
        path.write_bytes(data.draw(damaged(originals[path])))
        read_all(root)
        path.write_bytes(originals[path])

    check()


@pytest.mark.parametrize("name", ["a.bag", "a.db3", "a.mcap", "a"])
def test_bags(tmp_path, name):
    root, bag = write_radiate(tmp_path / "in", scans=1), tmp_path / name
    save(root / "Navtech_Polar" / "000001.png", SMALL)
    write_bag(
        bag, (m for m, _ in message_stream(open_recording(root), codec_for(bag), ScanSettings()))
    )
    assert read_all(bag) == 9
    victim = bag / "metadata.yaml" if bag.is_dir() else bag

    @settings(max_examples=60)
    @given(damaged(victim.read_bytes()))
    def check(data):
        victim.write_bytes(data)
        read_all(bag)

    check()


@settings(max_examples=500)
@given(
    st.builds(
        SimpleNamespace,
        encoding=st.sampled_from(["mono8", "8UC1", "mono16", "32FC1", "bgr8", "yuv422"])
        | st.text(),
        height=st.integers(0, 3) | st.integers(0, 2**32 - 1),
        width=st.integers(0, 3) | st.integers(0, 2**32 - 1),
        step=st.integers(0, 8) | st.integers(0, 2**32 - 1),
        is_bigendian=st.integers(0, 255),
        data=st.binary(max_size=12),
    )
)
def test_image_messages(message):
    with suppress(RadarError):
        assert decode_image(message).shape[:2] == (message.height, message.width)


@given(
    arrays(st.sampled_from(["u1", "u2", "i2", "f4", "f8"]), array_shapes(min_dims=2, max_dims=2)),
    st.integers(0, 5),
    st.booleans(),
)
def test_row_padding_and_byte_order_are_honoured(image, padding, big):
    fields, packed = image_fields(image)
    assert len(packed) == image.nbytes
    rows = (image.byteswap() if big else image).view(np.uint8)
    data = np.pad(rows, ((0, 0), (0, padding)), constant_values=77).tobytes()
    fields |= {"step": fields["step"] + padding, "is_bigendian": big, "data": data}
    decoded = decode_image(SimpleNamespace(**fields))
    assert (decoded.dtype, decoded.tobytes()) == (image.dtype, image.tobytes())
