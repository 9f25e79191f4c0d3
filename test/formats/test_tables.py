"""Text files that are cut short, or have lost their line ends."""

import os

import pytest
from layouts import TIMES, write_dataset, write_radiate, write_text

from radar_despeckle import RadarError
from radar_despeckle.formats.gpr.cor import read_cor
from radar_despeckle.formats.gpr.table import _read_table, read_pos
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.formats.table import read_rows, starts_with_numbers
from radar_despeckle.formats.text import MAX_LINE, numbered_lines, read_text_lines


def last_is_cut(tmp_path, column):
    (tmp_path / "a.csv").write_text("\n".join(f"1,2,{cell}" for cell in column.split()))
    *_, last = read_rows(tmp_path / "a.csv", starts_with_numbers, "numbers")
    return last.cut


@pytest.mark.parametrize(
    "column",
    [
        "-1.38712345 -1.3",
        "-1.38712345 -1.387123461 -1.38712347 -1.3871",
        "5123399.5 51234",
        "5123400.50 5123421.7",
        "0.1230 -0.4567 0.7",
        "110.2 110.3 11",
    ],
)
def test_a_cut_number_is_noticed(tmp_path, column):
    assert last_is_cut(tmp_path, column)


@pytest.mark.parametrize(
    "column",
    ["7", "1.50 1.75", "-1.2502 -1.2501 -1.25", "0.0 0", "1.25 2.75 4.2", "100 5", "9.5 10.5 10"],
)
def test_a_whole_last_row_needs_no_line_end(tmp_path, column):
    assert not last_is_cut(tmp_path, column)


def test_no_cut_of_a_last_row_moves_a_fix(tmp_path):
    path = write_dataset(tmp_path, "boreas", scans=1) / "applanix" / "gps_post_process.csv"
    rows = [f"{TIMES['boreas']}.{n + 1},0.76412345{n},-1.38712345{n}" for n in range(4)]
    text = "\n".join(["GPSTime,latitude,longitude", *rows])
    for lost in range(len(rows[-1])):
        path.write_text(text[: len(text) - lost])
        recording = open_recording(tmp_path)
        longitudes = [fix.position[1] for fix in recording.fixes()]
        assert longitudes == pytest.approx([-79.47632] * (3 if lost else 4), abs=1e-5)
        assert [f"{path}, line 5" in failure for failure in recording.failures] == [True] * bool(
            lost
        )


@pytest.mark.parametrize("lost", [3, 8, 9, 15])
def test_a_cut_time_line_gives_no_stamp(tmp_path, lost):
    path = write_radiate(tmp_path, 2) / "Navtech_Polar.txt"
    path.write_text(path.read_text().rstrip()[:-lost])
    assert [frame.stamp for frame in open_recording(tmp_path).frames()][1:] == [None]


def test_gpr_positions_that_are_cut(tmp_path):
    path = tmp_path / "line.txt"
    text = "Site 4\nscan east north\n1 512340.12 5123400.5\n800 512360.08 5123401.75"
    path.write_text(text)
    assert _read_table(path, 800)["north"].tolist() == [5123400.5, 5123401.75]
    path.write_text(text[:-5])
    with pytest.raises(RadarError, match="line 4: the file seems cut short"):
        _read_table(path, 800)

    text = "Site 4\nUNITS:m\n1\t20.0\t10.0\t212.5\n9\t21.0\t11.0\t212.6"
    path.write_text(text)
    assert read_pos(path).height.tolist() == [212.5, 212.6]
    path.write_text(text[:-3])
    with pytest.raises(RadarError, match="line 4: the file seems cut short"):
        read_pos(path)

    text = "\n".join(f"{n}\t2020-01-01\t10:00:0{n}\t46.1\tN\t13.1\tE\t212.{n}" for n in (1, 2))
    for lost, heights in ((0, [212.1, 212.2]), (3, [212.1])):
        path.write_text(text[: len(text) - lost])
        assert read_cor(path, fix_codes=False)["fixes"].height.tolist() == heights


def test_a_quote_that_would_swallow_the_rows_below_is_named(tmp_path):
    write_text(tmp_path / "a.csv", ["1,2,3", '4,5,6,"two', 'lines"', '7,8,9,"12 pipe', "1,2,3"])
    with pytest.raises(RadarError, match="quote on line 4 is never closed"):
        list(read_rows(tmp_path / "a.csv", starts_with_numbers, "numbers"))


def test_a_file_without_line_ends_is_refused_without_being_read(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("1,2,3," * 10)
    os.truncate(path, 2**36)  # a hole, which takes no disk and would fit no memory
    with pytest.raises(RadarError, match="line 1: no line end within 1,000,000 characters"):
        next(numbered_lines(path))


@pytest.mark.parametrize("sensor", ["radiate", "oxford", "boreas", "mulran"])
def test_a_short_table_without_line_ends_is_named(tmp_path, sensor):
    for path in write_dataset(tmp_path, sensor, scans=1).rglob("*"):
        if path.suffix == ".csv" or path.name == "GPS_IMU_Twist.txt":
            path.write_text(path.read_text().replace("\n", "") * 2)
    recording = open_recording(tmp_path)
    assert not list(recording.fixes())
    assert len(recording.failures) == 1


def test_carriage_returns_alone_end_lines_in_a_file_of_any_length(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes((b"x" * 999 + b"\r") * (MAX_LINE // 500))
    assert len(read_text_lines(path)) == MAX_LINE // 500
    os.truncate(path, 2**36)
    assert next(numbered_lines(path)).text == "x" * 999
