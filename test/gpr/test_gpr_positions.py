import re

import gpr_files
import numpy as np
import pytest
from gpr_files import SCANS, gga, sentence

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import list_lines, read_line


def with_nmea(folder, *lines):
    path = gpr_files.sensors_software(folder)
    path.with_suffix(".GPS").write_text("\r\r\n".join(lines))
    return read_line(path)


def with_table(folder, text, name="LINE01.csv"):
    path = gpr_files.sensors_software(folder)
    (folder / name).write_text(text, encoding="utf-8")
    return read_line(path)


def test_gga_in_the_south_west_across_midnight(tmp_path):
    fixes = with_nmea(tmp_path, "Trace #1", gga("235959.50"), "Trace #4", gga("000000.25")).fixes
    assert (fixes.scan.tolist(), fixes.time.tolist()) == ([0, 3], [86_399.5, 86_400.25])
    first = [getattr(fixes, name)[0] for name in ("latitude", "longitude", "height", "hdop")]
    assert (first, fixes.quality[0]) == ([-45.5, -73.25, 31.5, 0.8], 4)


def test_rmc_serves_when_there_is_no_gga(tmp_path):
    valid = sentence("GPRMC,120000,A,4530.0000,N,00915.0000,E,0.7,207.3,061011,0.2,E,A")
    line = with_nmea(tmp_path, "Trace #2", valid, sentence("GPRMC,120001,V,,,,,,,,,,N"))
    assert (line.fixes.longitude.tolist(), line.fixes.quality.tolist()) == ([9.25], [-1])
    assert line.rejected == {"no fix": 1}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (gga("120001").replace("4530", "4531"), "corrupt"),
        (gga("120001")[:-3], "corrupt"),
        (sentence("GPGGA,120001.00,4530.0000,N7,E,120001.00,A,A"), "corrupt"),
        (gga("120001", "450.0000,S,0731522.0000,W"), "corrupt"),
        (gga("120001", "9530.0000,S,07315.0000,W"), "corrupt"),
        (gga("120001", quality="x"), "corrupt"),
        (gga("120001", quality=0), "no fix"),
        (gga("120001", "0000.0000,N,00000.0000,E"), "no fix"),
        (gga(), "repeated"),
    ],
)
def test_a_bad_sentence_is_counted_and_places_nothing(tmp_path, bad, cause):
    line = with_nmea(tmp_path, "Trace #1", gga(), "Trace #2", bad)
    assert (line.fixes.scan.tolist(), line.rejected) == ([0], {cause: 1})


def test_nmea_without_scan_numbers_is_refused(tmp_path):
    with pytest.raises(RadarError, match="no line that gives a scan's number"):
        with_nmea(tmp_path, gga())


@pytest.mark.parametrize(
    "swaps", [{}, {"\t": ","}, {"\t": ", "}, {".": ","}, {".": ",", "\t": ";"}, {"\t": "  "}]
)
def test_cor_reads_the_same_with_any_separator(tmp_path, swaps):
    cor = gpr_files.mala(tmp_path).with_suffix(".cor")
    cor.write_text(cor.read_text().translate(str.maketrans(swaps)))
    fixes = read_line(cor.with_suffix(".rd3")).fixes
    assert (fixes.scan.tolist(), fixes.time.tolist()) == ([0, 8], [86_399, 86_401])
    assert (fixes.latitude.tolist(), fixes.longitude.tolist()) == ([-45.5, -45.6], [-73.25, -73.35])
    assert (fixes.accuracy.tolist(), fixes.quality.tolist()) == ([0.8, 0.02], [-1, -1])


def test_pos_gives_northing_first(tmp_path):
    where = read_line(gpr_files.mala(tmp_path)).coordinates
    assert (where.scan.tolist(), where.east[0], where.north[0]) == ([0, 5], 100.5, 200.5)


@pytest.mark.parametrize(
    "text",
    [
        "scan,east,north\n1,0.5,2\n6,1.524,3.048\n",
        '\ufeffSurvey of 4 July;;\n\nTrace;Y;X;Remark\n1;2;0,5;"a\nb"\n;;;\n6;3,048;1,524;\n',
        '"Scan No.","Easting (m)","Northing (m)"\r\n"6","1,524","3,048"\r\n"1","0,5","2"',
        "scan  E  N\n0  0.5  2\n3  nan  nan\n5  1.524  3.048\n",
        "scan\teast_ft\tnorth [cm]\n1\t1.6404199\t200\n6\t5\t304.8\n",
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, text):
    where = with_table(tmp_path, text).coordinates
    expected = [[0, 5], [0.5, 1.524], [2, 3.048]]
    np.testing.assert_allclose([where.scan, where.east, where.north], expected, atol=1e-6)


def test_a_row_without_coordinates_is_counted(tmp_path):
    line = with_table(tmp_path, "scan,x,y\n1,\N{MINUS SIGN}2,0\n2,,0\n3,0,0\n")
    assert (line.coordinates.east.tolist(), line.rejected) == ([-2, 0], {"no position": 1})


def test_a_topo_file_has_a_row_for_each_scan_and_keeps_the_gnss(tmp_path):
    rows = "".join(f"0.25,{scan},10\n" for scan in range(SCANS))
    line = with_table(tmp_path, f"N,E,Z\n{rows}", "topo_LINE01.txt")
    assert line.coordinates.east.tolist() == line.coordinates.scan.tolist() == list(range(SCANS))
    assert len(line.fixes) == 1


def test_a_table_of_latitudes_replaces_the_recorded_fixes(tmp_path):
    line = with_table(tmp_path, "scan,lon,lat,quality\n1,-9.5,38.5,4\n2,,,\n3,-9.6,38.6,\n")
    assert (line.fixes.longitude.tolist(), line.fixes.quality.tolist()) == ([-9.5, -9.6], [4, -1])
    assert line.rejected == {"no fix": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n", "no columns named latitude"),
        ("x,y\n0,0\n1,0\n", "2 rows for 6 scans"),
        ("scan,x,y\n1,0,5,2,5\n", "line 2: 5 values for 3 columns"),
        ("scan,x,y\n1,0,0\n2,one,0\n", "line 3, east: 'one' is not a number"),
        ("scan,x,y\n1,0,0\n1,1,0\n", "two positions for scan 1"),
        ("scan,x,east,y\n1,0,0,0\n", "two columns have the same meaning"),
        ("scan,x (deg),y (deg)\n1,9,45\n", "east is in 'deg'"),
        ("scan,lat,lon\n1,4530.0,915.0\n", "decimal degrees"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, message):
    with pytest.raises(RadarError, match=re.escape(message)):
        with_table(tmp_path, text)


def test_real_position_files(real_data):
    fixes = read_line(real_data / "gpr/mala/ten_col.rd3").fixes
    assert (fixes.scan.tolist(), fixes.latitude[0]) == ([6, 17, 26], 75.63203)
    assert fixes.longitude[0] == -35.98767333333
    line = read_line(real_data / "gpr/gssi_gnss/test_gssi.DZT")
    assert (len(line.fixes), line.rejected) == (0, {"no fix": 14})


def test_no_corrupt_sentence_of_the_real_survey_becomes_a_fix(real_data):
    lines = [read_line(path) for path in list_lines(real_data / "gpr/flagogna")]
    assert len(lines) == 104
    assert all(len(line.coordinates) == line.scans for line in lines)
    assert [line.name for line in lines if not line.fixes] == ["XLINE000", "XLINE054"]
    assert sum(line.rejected.get("corrupt", 0) for line in lines) > 400
    for line in lines:  # the field is 50 m long, and the receiver jumps by 75 m
        assert (np.abs(line.fixes.latitude - 46.1993) < 0.001).all()
        assert (np.abs(line.fixes.longitude - 12.9702) < 0.001).all()
