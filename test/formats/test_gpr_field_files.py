"""Files as they come from the field: other makes, several antennas, and recordings cut short."""

import gc
import struct
import tempfile
import zipfile

import gpr_files
import numpy as np
import pytest
from gpr_files import MAKERS, SAMPLES, SCANS, ramp

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import gpz, list_lines, read_line, read_survey
from radar_despeckle.gpr.antenna_choice import choose_antenna
from radar_despeckle.gpr.line import Line


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_ids_gives_the_pair_of_antennas_that_was_used(tmp_path):
    line = read_line(gpr_files.ids(tmp_path))
    assert (line.step, line.antenna_separation, line.frequency) == (0.025, 0.06, 2000)
    assert line.sample_interval == pytest.approx(0.125)
    np.testing.assert_array_equal(line.traces[:][..., 2:], ramp()[..., 2:])
    timed = read_line(gpr_files.ids(tmp_path, wheel=0))
    assert (timed.step, timed.scan_rate) == (None, 250)


def test_real_ids_wall(real_data):
    lines = [read_line(path) for path in list_lines(real_data / "gpr/ids_wall")]
    line = lines[0]
    assert (len(lines), line.traces.shape, line.notes) == (15, (449, 1, 512), ())
    assert sum(line.scans for line in lines) == 6752  # as its authors say, with the step
    assert (line.step, line.antenna_separation, line.frequency) == (0.004, 0.065, 3000)
    traces = line.traces[:][:, 0]
    spectrum = np.abs(np.fft.rfft(traces - traces.mean(axis=0))).mean(axis=0)
    assert 2 < np.fft.rfftfreq(512, line.sample_interval)[spectrum.argmax()] < 3.5  # GHz


@pytest.mark.parametrize("make", MAKERS)
def test_a_cut_file_keeps_its_whole_scans_and_says_so(tmp_path, make):
    path = make(tmp_path)
    whole = read_line(path).traces[:]
    path.write_bytes(path.read_bytes()[:-6])
    (line,) = read_survey(tmp_path)
    np.testing.assert_array_equal(line.traces[:], whole[:-1])
    assert line.notes[0].startswith(f"{path.name} ends inside scan 6")
    assert "5 whole scans are used" in line.notes[0]


@pytest.mark.parametrize("make", MAKERS)
def test_a_file_without_a_whole_scan_is_named(tmp_path, make):
    path = make(tmp_path)
    path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(RadarError, match=f"{path.name} is cut short"):
        read_line(path)


@pytest.mark.parametrize("stated", [SCANS - 1, SCANS + 1])
@pytest.mark.parametrize(
    ("make", "suffix", "count"),
    [
        (gpr_files.mala, ".rad", lambda scans: b"TRACE:%d" % (2 * scans)),
        (gpr_files.impulseradar, ".iprh", lambda scans: b"TRACE: %d" % scans),
        (gpr_files.sensors_software, ".HD", lambda scans: b"TRACES   = %d" % scans),
        (gpr_files.ids, ".dt", lambda scans: struct.pack("<2i", scans, SAMPLES)),
    ],
)
def test_a_count_that_is_off_by_one_keeps_every_scan(tmp_path, make, suffix, count, stated):
    path = make(tmp_path)
    edit(path.with_suffix(suffix), count(SCANS), count(stated))
    line = read_line(path)
    assert line.scans == SCANS and f"should hold {stated} scans" in line.notes[0]


def test_an_array_ends_with_its_shortest_channel(tmp_path):
    path = gpr_files.impulseradar(tmp_path)
    second = tmp_path / "road_001_A02.iprb"
    second.write_bytes(second.read_bytes()[: 4 * SAMPLES * 2])
    line = read_line(path)
    np.testing.assert_array_equal(line.traces[:], ramp(2)[:4])
    assert "last 2 of 6 scans are left out" in line.notes[-1]


@pytest.mark.parametrize("endian", ["big", "little"])
@pytest.mark.parametrize("code", [1, 2, 3, 5, 6, 8])
def test_segy_sample_formats(tmp_path, code, endian):
    line = read_line(gpr_files.segy(tmp_path, endian, code=code))
    np.testing.assert_array_equal(line.traces[:], ramp())


@pytest.mark.parametrize("scalar", [100, 1000, 10_000])
def test_a_segy_scalar_with_the_wrong_sign_divides(tmp_path, scalar):
    points = [(scan * scalar // 4, 0) for scan in range(SCANS)]
    line = read_line(gpr_files.segy(tmp_path, points=points, scalar=scalar))
    assert line.step == 0.25 and "divided" in line.notes[0]


def test_segy_coordinates_that_no_radar_could_have_are_not_used(tmp_path):
    points = [(250 * scan, 0) for scan in range(SCANS)]
    line = read_line(gpr_files.segy(tmp_path, points=points, scalar=1))
    assert line.step is line.coordinates is None and "250 m apart" in line.notes[0]


def float_segy(folder, points, endian="little", doubles=True):
    words = np.array(points, np.float32).view(np.int32).tolist()
    path = gpr_files.segy(folder, endian, words, scalar=0, unit=0)
    with path.open("r+b") as file:
        for scan, point in enumerate(points if doubles else []):
            file.seek(3600 + scan * (240 + 4 * SAMPLES) + 182)
            file.write(struct.pack("<2d" if endian == "little" else ">2d", *point))
    return read_line(path)


@pytest.mark.parametrize("endian", ["big", "little"])
@pytest.mark.parametrize(
    ("east", "north", "step"), [(-7315.0, -4530.0, 6e-6), (-73.25, -45.5, 1e-7)]
)
def test_segy_angles_as_floats(tmp_path, endian, east, north, step):
    points = [(east - step * scan, north) for scan in range(SCANS)]
    fixes = float_segy(tmp_path, points, endian).fixes
    np.testing.assert_allclose(
        fixes.longitude, -73.25 - 1e-7 * np.arange(SCANS), atol=1e-10, rtol=0
    )
    assert (fixes.latitude == -45.5).all()
    coarse = float_segy(tmp_path, points, endian, doubles=False).fixes
    np.testing.assert_allclose(coarse.longitude, -73.25, atol=1e-5)


@pytest.mark.parametrize("origin", [(0, 0), (800, 4700), (500_000, 5_300_000)])
def test_segy_lengths_as_floats(tmp_path, origin):
    line = float_segy(tmp_path, [(origin[0] + scan / 20, origin[1]) for scan in range(SCANS)])
    assert line.fixes is None and line.step == pytest.approx(0.05)


def test_segy_integers_that_could_be_floats_stay_integers(tmp_path):
    points = [(1_100_000_000 + 25 * scan, 1_200_000_000) for scan in range(SCANS)]
    line = read_line(gpr_files.segy(tmp_path, points=points))
    assert (line.coordinates.east[0], line.notes) == (1_100_000, ())


@pytest.mark.parametrize("source_step", [0, -50])
def test_a_segy_sounding_is_refused(tmp_path, source_step):
    sources = [(1000 + source_step * scan, 0) for scan in range(SCANS)]
    path = gpr_files.segy(tmp_path, points=sources, receivers=range(1500, 1800, 50))
    with pytest.raises(RadarError, match="CMP or WARR"):
        read_line(path)


@pytest.mark.parametrize("mode", [b"CMP/WARR", b"warr", b"Transillumination"])
def test_a_sounding_is_refused_alone_and_left_out_of_a_survey(tmp_path, mode):
    path = gpr_files.sensors_software(tmp_path)
    edit(path.with_suffix(".HD"), b"1234", b"SURVEY MODE = " + mode)
    for read in (read_line, read_survey):
        with pytest.raises(RadarError, match=f"LINE01.DT1 .* SURVEY MODE is {mode.decode()}"):
            read(path)
    gpr_files.mala(tmp_path)
    (line,) = read_survey(tmp_path)
    assert line.name == "lane" and "LINE01.DT1 is left out" in line.notes[-1]


@pytest.mark.parametrize(
    ("make", "name"),
    [(gpr_files.mala, "lane_G01.pos"), (gpr_files.impulseradar, "road_001_G01.pos")],
)
def test_an_array_finds_its_pos(tmp_path, make, name):
    path = make(tmp_path)
    path.with_suffix(".pos").unlink(missing_ok=True)
    (tmp_path / name).write_text("UNITS:m\n1\t200\t100\t3\n6\t200.125\t100\t3\n")
    line = read_line(path)
    assert line.coordinates.north.tolist() == [200, 200.125] and tmp_path / name in line.files


@pytest.mark.parametrize("endings", [("_A01", "_A02"), ("_0", "_1")])
def test_two_frequencies_are_two_lines_that_share_their_positions(tmp_path, endings):
    gpr_files.impulseradar(tmp_path)
    edit(tmp_path / "road_001_A02.iprh", b"800 MHz", b"400 MHz")
    for old, new in zip(("_A01", "_A02"), endings, strict=True):
        for path in list(tmp_path.glob(f"*{old}.*")):
            path.rename(path.with_name(path.name.replace(old, new)))
    (tmp_path / "road_001.csv").write_text("scan,east,north\n1,0,0\n6,0.125,0\n")
    lines = read_survey(tmp_path)
    found = [
        (line.frequency, line.channels, len(line.fixes), len(line.coordinates)) for line in lines
    ]
    assert found == [(800, 1, 1, 2), (400, 1, 1, 2)]


def test_a_line_does_not_take_another_lines_positions(tmp_path):
    gpr_files.mala(tmp_path)
    other = gpr_files.mala(tmp_path, name="lane_A1")
    other.with_suffix(".cor").unlink()
    assert read_line(other).fixes is None
    (tmp_path / "lane.rd3").unlink()
    assert len(read_line(other).fixes) == 2


@pytest.mark.parametrize(("antenna", "channel"), [(0, 0), (800, 0), (300, 1), (2, 1)])
def test_each_antenna_of_a_dzt(tmp_path, antenna, channel):
    path = gpr_files.gssi(tmp_path, windows=(2.0, 8.0), antenna=b"300/800D")
    line = read_line(path, antenna)
    np.testing.assert_array_equal(line.traces[:][:, 0, 2:], ramp(2)[:, channel, 2:])
    assert (line.frequency, line.sample_interval) == [(800, 0.125), (300, 0.5)][channel]
    with pytest.raises(RadarError, match=r"recorded with 800 MHz \(channel 1\) and 300 MHz"):
        read_line(path, 500)


def test_the_antenna_with_most_lines_is_chosen():
    lines = [Line(ramp(), 0.1, frequency=megahertz) for megahertz in (1500, 2600, 1600, None)]
    first, second = choose_antenna(lines)
    assert (first.frequency, second.frequency, len(first.notes)) == (1500, 1600, 2)
    assert "antenna = 2600 takes them" in first.notes[0]
    unnamed, _ = choose_antenna([lines[3], lines[0]])
    assert unnamed.frequency is None and "taken to be of 1500 MHz" in unnamed.notes[0]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Two sets of one line each, with temporary files kept where they can be counted."""
    for name in ("line", "survey", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    gpr_files.sensors_software(tmp_path / "line")
    with zipfile.ZipFile(path := tmp_path / "survey/site.GPZ", "w", zipfile.ZIP_DEFLATED) as file:
        for folder in ("Set10", "Set2"):
            for part in (tmp_path / "line").iterdir():
                file.write(part, f"{folder}/{part.name}")
        file.writestr("__MACOSX/Set2/._LINE01.DT1", "")
    return path


def test_a_gpz_is_read_without_leaving_files(project, tmp_path):
    lines = read_survey(project.parent)
    assert [line.name for line in lines] == ["Set2_LINE01", "Set10_LINE01"]
    np.testing.assert_array_equal(lines[1].traces[:], ramp())
    assert (lines[0].files, len(lines[0].fixes)) == ((project,), 1)
    assert read_line(project / "Set10/LINE01.DT1").name == "Set10_LINE01"
    with pytest.raises(RadarError, match=r"holds 2 lines: name one, such as .*Set2"):
        read_line(project)
    del lines
    gc.collect()
    assert list(project.parent.iterdir()) == [project]
    assert not list((tmp_path / "temporary").iterdir())


def test_a_gpz_line_is_unpacked_in_one_place_whatever_its_path(project, tmp_path):
    with zipfile.ZipFile(project, "w") as file:
        for part in (tmp_path / "line").iterdir():
            file.writestr(f"../../{part.name}", part.read_bytes())
    before = set(tmp_path.rglob("*"))
    (line,) = read_survey(project)
    assert line.scans == SCANS
    assert {path.parent.parent for path in set(tmp_path.rglob("*.dt1")) - before} == {
        tmp_path / "temporary"
    }


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_UNPACKED_BYTES"])
def test_a_gpz_past_a_limit_is_refused(project, monkeypatch, limit):
    monkeypatch.setattr(gpz, limit, 5)
    with pytest.raises(RadarError, match="past the limit"):
        read_survey(project)


def test_what_is_wrong_in_a_gpz_is_named(project, tmp_path):
    with zipfile.ZipFile(project, "a") as file:
        file.writestr("Set3/alone.dt1", "")
    with pytest.raises(RadarError, match=r"site\.GPZ/Set3/alone\.dt1 needs its header"):
        read_line(project / "Set3/alone.dt1")
    assert not list((tmp_path / "temporary").iterdir())
    project.write_bytes(project.read_bytes()[:-40])
    with pytest.raises(RadarError, match="damaged or not a GPZ"):
        read_survey(project)


@pytest.mark.parametrize("name", ["500\N{NO-BREAK SPACE}MHz", "500_shielded_egrip", "0,5 GHz"])
def test_an_antennas_name_gives_its_frequency(tmp_path, name):
    path = gpr_files.mala(tmp_path)
    edit(path.with_suffix(".rad"), b"1.2 GHz shielded", name.encode())
    assert read_line(path).frequency == 500


def test_a_cor_saved_by_a_spreadsheet(tmp_path):
    path = gpr_files.mala(tmp_path)
    path.with_suffix(".cor").write_text('"3.0","2024-07-04","10:00:00","45.5","S","73.25","W"\n')
    fixes = read_line(path).fixes
    assert (fixes.scan[0], fixes.latitude[0], fixes.longitude[0]) == (2, -45.5, -73.25)
