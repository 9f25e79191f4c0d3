"""Navtech's RadarBScanMsg: an image, with an encoder angle and a time for each row."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from layouts import LIVE, REFLECTOR, b_scan, brightest, load, write_b_scan_bag

from radar_despeckle import PolarToCartesian, RadarError
from radar_despeckle.formats.bags.message_fields import decode_scan, header_stamp
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.navtech.sensors.spoke_metadata import read_metadata


def reflector_in(image):
    view = PolarToCartesian(**LIVE, cartesian_size=500, cartesian_resolution=0.2)
    return brightest(view(image), 0.2)


@pytest.mark.parametrize("encoder_size", [2800, 5600, 16000])
def test_rows_are_drawn_at_their_encoder_angles(encoder_size):
    message = b_scan(encoder_size=encoder_size)
    header, image = decode_scan(message)
    assert header is message.b_scan_img.header
    assert np.array_equal(image[:, 11:].ravel(), message.b_scan_img.data)
    assert np.array_equal(read_metadata(image).records["time"], message.timestamps)
    assert reflector_in(image) == pytest.approx(REFLECTOR, abs=0.1)
    assert reflector_in(decode_scan(message.b_scan_img)[1]) != pytest.approx(REFLECTOR, abs=0.5)


def test_dropped_spokes_are_marked():
    message = b_scan()
    message.timestamps[:30] = message.encoder_values[:30] = 0
    metadata = read_metadata(decode_scan(message)[1])
    assert metadata.records["flag"].tolist() == [0] * 30 + [255] * 370
    assert np.array_equal(metadata.records["encoder"], message.encoder_values)


def test_a_clock_that_was_never_set_adds_no_cells():
    message = b_scan(start=90 * 10**9)
    assert np.array_equal(decode_scan(message)[1].ravel(), message.b_scan_img.data)


def test_arrays_of_the_wrong_length_are_named():
    message = b_scan()
    message.timestamps = message.timestamps[:399]
    with pytest.raises(RadarError, match="400 rows, but 400 encoder_values and 399 timestamps"):
        decode_scan(message)


@pytest.mark.parametrize("copy", ["bag", "a.mcap", "a.bag"])
def test_a_humble_bag_without_definitions_is_identified_and_converted(cli, tmp_path, copy):
    source = write_b_scan_bag(tmp_path / "in")
    with closing(sqlite3.connect(source / "in.db3")) as database, database:
        database.execute("DELETE FROM message_definitions")
        database.execute("UPDATE topics SET type_description_hash = ''")
        database.execute("UPDATE schema SET schema_version = 3")
    (source / "metadata.yaml").unlink()
    cli("to-bag", source / "in.db3", tmp_path / copy)
    for path in (source / "in.db3", tmp_path / copy):
        assert cli("identify", path).strip() == "navtech"
        (frame,) = open_recording(path).frames()
        assert frame.stamp == header_stamp(b_scan().b_scan_img.header)
        assert np.array_equal(frame.read(), decode_scan(b_scan())[1])


def test_enhance_takes_the_bag(cli, tmp_path):
    grid = "--range-resolution", 0.0438, "--cartesian-size", 500, "--cartesian-resolution", 0.2
    source = write_b_scan_bag(tmp_path / "in")
    cli("enhance", source, tmp_path / "out", *grid)
    (cartesian,) = (tmp_path / "out" / "cartesian").iterdir()
    assert brightest(load(cartesian), 0.2) == pytest.approx(REFLECTOR, abs=0.15)


def test_the_real_message(real_data):
    recording = open_recording(real_data / "cases" / "bscan_bag")
    (frame,) = recording.frames()
    records = read_metadata(frame.read()).records
    assert (recording.sensor, frame.read().shape) == ("navtech", (400, 11 + 6848))
    assert records["encoder"].tolist() == list(range(5, 5600, 14))
    assert records["time"][199] == pytest.approx(frame.stamp, abs=1000)
