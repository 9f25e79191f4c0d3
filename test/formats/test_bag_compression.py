import lz4.frame
import pytest
from layouts import load, write_radiate

from radar_despeckle.formats.navtech.sources import open_recording


@pytest.mark.parametrize(("name", "share"), [("drive.mcap", 0.6), ("drive.bag", 0.8)])
def test_a_bag_is_smaller_than_its_images_and_gives_them_back(cli, tmp_path, name, share):
    source, bag = write_radiate(tmp_path / "in", scans=2), tmp_path / name
    cli("enhance", source, bag)
    assert bag.stat().st_size < share * 2 * 3 * (576 * 400 + 1152**2)
    scans = [load(path).tolist() for path in sorted(source.glob("Navtech_Polar/*"))]
    assert [frame.read().tolist() for frame in open_recording(bag).frames()] == scans


def test_a_ros_1_bag_has_the_lz4_frames_that_roslz4_reads(cli, tmp_path):
    cli("to-bag", write_radiate(tmp_path / "in"), tmp_path / "drive.bag")
    data = (tmp_path / "drive.bag").read_bytes()
    frame = lz4.frame.get_frame_info(data[data.index(b"\x04\x22\x4d\x18") :])
    flags = "block_linked", "block_checksum", "content_size", "content_checksum"
    assert [bool(frame[flag]) for flag in flags] == [False, False, False, True]


def test_a_real_radiate_scan_and_its_results_take_under_2_3_mb(cli, tmp_path, radiate):
    cli("enhance", radiate, tmp_path / "drive.mcap")
    assert (tmp_path / "drive.mcap").stat().st_size < 18 * 2.3e6
