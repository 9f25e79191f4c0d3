import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from layouts import TIMES, save, scan_in, simulated_scan, write_dataset, write_radiate, write_text

from radar_despeckle import RadarError
from radar_despeckle.formats.navtech.sources import open_recording, sensor_of

SENSORS = ["radiate", "oxford", "boreas", "mulran"]


def stamps(path):
    return [frame.stamp for frame in open_recording(path).frames()]


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_sequence_is_recognised_from_its_root_its_radar_folder_or_one_scan(
    tmp_path, sensor, monkeypatch
):
    root = write_dataset(tmp_path / "séquence 1", sensor, scans=2)
    scan = min(root.rglob("*.png"))
    for path, scans in ((root, 2), (scan.parent, 2), (scan, 1)):
        recording = open_recording(path)
        assert (recording.sensor, len(recording)) == (sensor, scans)
        assert stamps(path)[0] == stamps(root)[0]
    monkeypatch.chdir(scan.parent)
    assert open_recording(Path()).sensor == sensor


def test_loose_scans_are_recognised_only_by_their_metadata(tmp_path):
    save(tmp_path / "a" / "scan.png", scan_in("oxford"))
    assert sensor_of(open_recording(tmp_path / "a")) == "oxford"
    for layout in ("radiate", "mulran_plain", "official_driver"):
        save(tmp_path / layout / "scan.png", scan_in(layout))
        with pytest.raises(RadarError, match="--sensor"):
            sensor_of(open_recording(tmp_path / layout))


def test_radiates_nanoseconds_lack_leading_zeros(tmp_path):
    root = write_radiate(tmp_path)
    assert "1574859771.44660272\n" in (root / "Navtech_Polar.txt").read_text()
    assert divmod(stamps(root)[0], 10**9) == (1574859771, 44_660_272)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", " \n\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(",", ",\t"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ";").replace(".", ",") if "," in text else text,
        lambda text: text.encode("utf-16"),
        lambda text: "Drive 7, morning\n\nexported; by hand\n" + text,
        str.upper,
    ],
)
@pytest.mark.parametrize("sensor", SENSORS)
def test_text_files_as_people_save_them_read_the_same(tmp_path, sensor, resave):
    def everything():
        recording = open_recording(root)
        parts = [
            stamps(root),
            *map(list, (recording.fixes(), recording.imu(), recording.velocities())),
        ]
        return repr(parts), recording.failures

    root = write_dataset(tmp_path, sensor, scans=1)
    clean = everything()
    for path in (*root.rglob("*.txt"), *root.rglob("*.csv")):
        saved = resave(path.read_text())
        path.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    assert everything() == clean


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["Frame: 000001 Time: soon"], "line 1"),
        (["Frame: 1 Time: 1.5", "Frame: 1 Time: 2.5"], "already has another time"),
    ],
)
def test_a_bad_time_file_is_named(tmp_path, lines, cause):
    write_text(write_radiate(tmp_path) / "Navtech_Polar.txt", lines)
    with pytest.raises(RadarError, match=rf"Navtech_Polar\.txt.*{cause}"):
        stamps(tmp_path)


def test_stray_files_are_not_scans(tmp_path):
    folder = write_radiate(tmp_path) / "Navtech_Polar"
    for name in ("._000001.png", "Thumbs.db", "notes.txt"):
        (folder / name).write_text("stray")
    shutil.copy(folder / "000001.png", folder / "000001 copy.png")
    (folder / "000009.png").mkdir()
    assert len(open_recording(tmp_path)) == 3


def test_loose_files_play_in_the_order_of_their_numbers(tmp_path):
    for name in ("10.png", "9.png", "100.PNG"):
        save(tmp_path / name, simulated_scan()[:8, :8])
    frames = list(open_recording(tmp_path).frames())
    assert [frame.name for frame in frames] == ["9.png", "10.png", "100.PNG"]
    assert np.diff(stamps(tmp_path)).tolist() == [250_000_000] * 2


def test_a_copy_among_loose_scans_is_left_out_and_another_stray_has_no_time(tmp_path, cli):
    times = [1547131046_353776, 1547131046_606586]
    for time in times:
        save(tmp_path / "in" / f"{time}.png", scan_in("oxford", time % 3))
    shutil.copy(tmp_path / "in" / f"{times[0]}.png", tmp_path / "in" / f"{times[0]} - Copy.png")
    assert "Copy.png is a copy" in cli("to-bag", tmp_path / "in", tmp_path / "bag")
    assert stamps(tmp_path / "bag") == [time * 1000 for time in times]
    save(tmp_path / "in" / f"{times[1]} edited.png", scan_in("oxford", 9))
    printed = cli("to-bag", tmp_path / "in", tmp_path / "bag2", exit_code=1)
    assert "edited.png: it has no time" in printed
    assert stamps(tmp_path / "bag2") == stamps(tmp_path / "bag")


@pytest.mark.parametrize("sensor", ["oxford", "boreas"])
def test_a_sequence_of_nothing_but_its_radar_folder_is_recognised(tmp_path, sensor):
    save(tmp_path / "radar" / f"{TIMES[sensor]}000000.png", scan_in(sensor))
    assert (open_recording(tmp_path).sensor, stamps(tmp_path)) == (sensor, [TIMES[sensor] * 10**9])


def test_oxford_without_its_time_file_keeps_its_navigation(tmp_path):
    (write_dataset(tmp_path, "oxford") / "radar.timestamps").unlink()
    for path in (tmp_path, tmp_path / "radar"):
        assert len(list(open_recording(path).velocities())) == 1


@pytest.mark.parametrize("marker", ["global_pose.csv", "polar_oxford_form/1.png"])
def test_mulran_without_its_sensor_data_folder_is_recognised(tmp_path, marker):
    save(tmp_path / "polar" / f"{TIMES['mulran'] * 10**9}.png", scan_in("mulran_plain"))
    write_text(tmp_path / marker, [])
    assert open_recording(tmp_path).sensor == open_recording(tmp_path / "polar").sensor == "mulran"


def test_a_scans_name_tells_fomo_from_boreas(real_data):
    assert sensor_of(open_recording(real_data / "navtech" / "fomo")) == "fomo"


def test_the_real_mulran_sample(real_data):
    recording = open_recording(real_data / "navtech" / "mulran")
    assert recording.sensor == "mulran"
    assert [frame.read().shape for frame in recording.frames()] == [(3360, 400)] * 2


def test_a_cut_navigation_row_is_named_and_the_rest_kept(tmp_path):
    table = write_dataset(tmp_path, "oxford", scans=1) / "gps" / "gps.csv"
    table.write_text(table.read_text() + "1547131047000000,9,51.5")
    recording = open_recording(tmp_path)
    assert len(list(recording.fixes())) == 1
    assert recording.failures == {f"{table}, line 3: no 'longitude'"}


def test_a_long_navigation_table_is_read_a_line_at_a_time(tmp_path):
    table = write_dataset(tmp_path, "boreas", scans=1) / "applanix" / "gps_post_process.csv"
    os.truncate(table, 2**29)  # two hours of Boreas's poses, as a hole that takes no disk
    fix = next(open_recording(tmp_path).fixes())
    assert fix.position[:2] == pytest.approx((51.5, -1.25))


def test_the_real_samples(radiate, oxford):
    assert np.diff(stamps(radiate)) / 1e9 == pytest.approx([0.245] * 17, abs=0.015)
    recording = open_recording(oxford)
    assert (recording.sensor, len(recording)) == ("oxford", 11)
    _, twist, _ = min(recording.velocities(), key=lambda v: abs(v.stamp - stamps(oxford)[0]))
    assert twist == pytest.approx((9.8, 0, 0.048), abs=0.01)


def test_radiate_without_its_time_file_is_evenly_spaced_and_a_missing_line_is_no_stamp(tmp_path):
    times = write_radiate(tmp_path) / "Navtech_Polar.txt"
    write_text(times, times.read_text().splitlines()[:2])
    assert stamps(tmp_path)[2] is None
    times.unlink()
    assert np.diff(stamps(tmp_path)).tolist() == [250_000_000] * 2
