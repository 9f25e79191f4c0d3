"""Bags that have lost their metadata.yaml."""

import tempfile

import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from radar_despeckle import RadarError
from radar_despeckle.formats.bags import reader
from radar_despeckle.formats.bags.codec import IMAGE, STRING, Codec
from radar_despeckle.formats.navtech.sources import open_recording


def write_parts(folder, numbers, storage="SQLITE3", compression="NONE", name="drive"):
    """A scan in each part, and the sensor's name in the first alone."""
    codec = Codec()
    folder.mkdir(exist_ok=True)
    for number in numbers:
        source = folder.parent / f"{name}_{number}"
        writer = Writer(source, version=8, storage_plugin=StoragePlugin[storage])
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
        stamp = (number + 1) * 10**9
        with writer:
            if number == numbers[0]:
                label = writer.add_connection("/radar/sensor", STRING, typestore=codec.types)
                writer.write(label, stamp, codec.latched_text("", stamp, "radiate").data)
            scan = codec.image("", stamp, "radar", np.full((8, 8), number, np.uint8))
            scans = writer.add_connection("/radar/polar", IMAGE, typestore=codec.types)
            writer.write(scans, stamp, scan.data)
        (part,) = source.glob(f"{name}*")
        part.rename(folder / part.name)
    return folder


def scans_in(path):
    return [frame.read()[0, 0] for frame in open_recording(path).frames()]


@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_the_parts_are_read_in_order(cli, tmp_path, storage, compression):
    folder = write_parts(tmp_path / "in", [8, 9, 10], storage, compression)
    before = sorted(folder.iterdir())
    assert "Wrote 3 radiate scan(s)" in cli("to-bag", folder, tmp_path / "out")
    assert scans_in(folder) == scans_in(tmp_path / "out") == [8, 9, 10]
    assert scans_in(before[0]) == [10]
    assert sorted(folder.iterdir()) == before


def test_a_half_compressed_part_is_passed_over_and_a_missing_one_is_reported(tmp_path, caplog):
    folder = write_parts(tmp_path / "in", [0, 2])
    (folder / "drive_2.db3.zstd").write_bytes(b"\x28\xb5")
    assert scans_in(folder) == [0, 2]
    assert "lacks some of its parts 0 to 2" in caplog.text


def test_an_unfinished_last_part_is_named_and_the_others_are_kept(cli, tmp_path):
    last = write_parts(tmp_path / "in", [0, 1, 2], "MCAP") / "drive_2.mcap"
    last.write_bytes(last.read_bytes()[:-100])
    assert f"cannot read {last}" in cli("to-bag", tmp_path / "in", tmp_path / "out", exit_code=1)
    assert scans_in(tmp_path / "out") == [0, 1]


def test_a_compressed_bag_is_unpacked_once_and_leaves_nothing_behind(tmp_path, monkeypatch):
    (part,) = write_parts(tmp_path / "in", [4], compression="FILE").iterdir()
    folder = part.rename(tmp_path / "drive_4" / part.name).parent  # back beside its metadata
    opened, unpack = [], reader.zstd.open
    monkeypatch.setattr(reader.zstd, "open", lambda path: opened.append(path) or unpack(path))
    monkeypatch.setattr(tempfile, "tempdir", str(part.parent))
    assert scans_in(folder) == [4]
    assert opened == [folder / part.name]
    assert not any(part.parent.iterdir())


def test_unrelated_bags_are_not_joined(tmp_path):
    write_parts(write_parts(tmp_path / "in", [0]), [1], name="other")
    with pytest.raises(RadarError, match="holds several bags"):
        open_recording(tmp_path / "in")
