import dataclasses
import re
import tempfile
import tracemalloc
from pathlib import Path

import gpr_files
import numpy as np
import pytest
from gpr_files import MAKERS, SAMPLES, SCANS, ramp
from hypothesis import given, settings
from hypothesis import strategies as st

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import list_lines, read_line
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.line import Line


def edit(path, old, new):
    data = path.read_bytes()
    assert old.encode() in data
    path.write_bytes(data.replace(old.encode(), new.encode()))


@pytest.mark.parametrize("suffix", [".rd3", ".rd7"])
def test_mala_array(tmp_path, suffix):
    line = read_line(gpr_files.mala(tmp_path, suffix).with_suffix(".rad"))
    np.testing.assert_array_equal(line.traces[:], ramp(2))
    assert (line.sample_interval, line.step, line.antenna_separation) == (0.125, 0.025, 0.14)
    assert (line.frequency, line.notes) == (1200, ())
    assert line.channel_offsets.tolist() == [[-0.1, 2.58], [0.1, 0.044]]
    assert set(line.files) == set(tmp_path.iterdir())


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(".", ",").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\r\n").encode("utf-8-sig"),
        lambda text: text.lower().encode("utf-16"),
        lambda text: f"OPERATOR:J\xf6rg\x85\n{text}".encode("latin-1"),
    ],
)
def test_a_header_reads_the_same_however_it_is_saved(tmp_path, resave):
    header = gpr_files.mala(tmp_path).with_suffix(".rad")
    header.write_bytes(resave(header.read_text()))
    line = read_line(header)
    assert (line.samples, line.sample_interval, line.step) == (SAMPLES, 0.125, 0.025)
    assert line.channel_offsets.tolist() == [[-0.1, 2.58], [0.1, 0.044]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SAMPLES:16", "SAMPLES:", "SAMPLES is missing"),
        ("SAMPLES:16", "SAMPLES:16\nSAMPLES:32", "SAMPLES is given both as"),
        ("SAMPLES:16", "SAMPLES:8", "contradicts its header: it holds 24 traces"),
        ("SAMPLES:16", "SAMPLES:16.5", "not a whole number"),
        ("8000.0", "8,000.0", "FREQUENCY: '8,000.0' is not a number"),
        ("8000.0", "0", "FREQUENCY is 0, outside"),
        ("SAMPLES:16", "SAMPLES:25", "contradicts its header: it holds 7.68 traces"),
        ("LAST TRACE:12", "LAST TRACE:24", "contradicts its header: it holds 12 traces"),
        ("-0.1 0.1", "-0.1 0 0.1", "CH_X_OFFSETS has 3 values for 2 channels"),
    ],
)
def test_a_bad_header_is_named(tmp_path, old, new, message):
    header = gpr_files.mala(tmp_path).with_suffix(".rad")
    edit(header, old, new)
    with pytest.raises(RadarError, match=re.escape(message)):
        read_line(header)


def test_the_sampling_rate_outranks_a_time_window_that_contradicts_it(tmp_path):
    header = gpr_files.mala(tmp_path).with_suffix(".rad")
    edit(header, "TIMEWINDOW:2.0", "TIMEWINDOW:4.0")
    line = read_line(header)
    assert line.sample_interval == 0.125
    assert "TIMEWINDOW is 4 ns" in line.notes[0]


def test_a_timed_line_has_no_step(tmp_path):
    header = gpr_files.mala(tmp_path).with_suffix(".rad")
    edit(header, "DISTANCE FLAG:1", "DISTANCE FLAG:0\nTIME INTERVAL:0.1")
    line = read_line(header)
    assert (line.step, line.scan_rate) == (None, 10)


@pytest.mark.parametrize("bits", [16, 32])
def test_impulseradar_array_is_one_line(tmp_path, bits):
    first = gpr_files.impulseradar(tmp_path, bits)
    assert list_lines(tmp_path) == [first]
    line = read_line(tmp_path / "road_001_A02.iprh")
    np.testing.assert_array_equal(line.traces[:], ramp(2))
    assert (line.name, line.step, line.frequency) == ("road_001", 0.025, 800)
    assert line.channel_offsets.tolist() == [[0, -0.5], [0.08, -0.5]]
    assert (line.fixes.quality.tolist(), line.fixes.time.tolist()) == ([4], [36000.25])
    assert line.rejected == {"no fix": 1}


def test_impulseradar_channels_without_offsets_are_lines_of_their_own(tmp_path):
    gpr_files.impulseradar(tmp_path, array=False)
    second = read_line(list_lines(tmp_path)[1])
    np.testing.assert_array_equal(second.traces[:], ramp(2)[:, 1:])
    assert len(second.fixes) == 1


def test_impulseradar_names_a_differing_or_missing_channel(tmp_path):
    first = gpr_files.impulseradar(tmp_path)
    edit(tmp_path / "road_001_A02.iprh", "8000", "4000")
    with pytest.raises(RadarError, match=r"A02\.iprh: FREQUENCY differs"):
        read_line(first)
    (tmp_path / "road_001_A02.iprb").unlink()
    with pytest.raises(RadarError, match=r"A02\.iprb is missing"):
        read_line(first)


@pytest.mark.parametrize(
    ("bits", "channels", "code"), [(8, 1, 1024), (16, 1, 1024), (16, 2, 1024), (32, 2, 128)]
)
def test_gssi(tmp_path, bits, channels, code):
    line = read_line(gpr_files.gssi(tmp_path, bits, (2.0,) * channels, code))
    expected = ramp(channels)
    expected[..., :2] = expected[..., 2:3]
    np.testing.assert_array_equal(line.traces[:], expected)
    assert (line.sample_interval, line.step, line.permittivity) == (0.125, 0.025, 6.25)
    assert line.fixes.scan.tolist() == [3]


def test_gssi_channels_with_different_time_windows_are_not_mixed(tmp_path):
    line = read_line(gpr_files.gssi(tmp_path, windows=(2.0, 8.0)))
    np.testing.assert_array_equal(line.traces[:][..., 2:], ramp(2)[:, :1, 2:])
    assert "antenna = 2 takes them" in line.notes[0]


@pytest.mark.parametrize("dtype", ["<i2", "<f4"])
def test_sensors_software_in_feet(tmp_path, dtype):
    line = read_line(gpr_files.sensors_software(tmp_path, dtype))
    np.testing.assert_array_equal(line.traces[:], ramp())
    assert (line.sample_interval, line.step, line.antenna_separation) == (0.125, 0.1524, 0.3048)
    assert line.fixes.scan.tolist() == [1]


@pytest.mark.parametrize("endian", ["big", "little"])
def test_segy(tmp_path, endian):
    line = read_line(gpr_files.segy(tmp_path, endian))
    np.testing.assert_array_equal(line.traces[:], ramp())
    assert (line.sample_interval, line.step) == (0.125, pytest.approx(0.025))
    assert (line.coordinates.east[1], line.coordinates.north[1]) == (500_000.015, 0.02)


@pytest.mark.parametrize(
    ("unit", "scalar", "point"),
    [(2, 0, (-263_700, 163_800)), (3, -100, (-7325, 4550)), (4, 1, (-731_500, 453_000))],
)
def test_segy_angles(tmp_path, unit, scalar, point):
    points = [(0, 0)] + [point] * (SCANS - 1)
    line = read_line(gpr_files.segy(tmp_path, points=points, scalar=scalar, unit=unit))
    assert (line.fixes.scan[0], line.fixes.longitude[0], line.fixes.latitude[0]) == (
        1,
        -73.25,
        45.5,
    )
    assert line.rejected == {"no fix": 1}


@pytest.mark.parametrize(("east", "kept"), [(0, SCANS), (500_000, SCANS - 1)])
def test_segy_zeros_are_a_position_only_on_a_local_grid(tmp_path, east, kept):
    points = [(0, 0)] + [(east + scan, 0) for scan in range(1, SCANS)]
    line = read_line(gpr_files.segy(tmp_path, points=points, scalar=1))
    assert (len(line.coordinates), line.step) == (kept, 1)


@pytest.mark.parametrize("make", MAKERS)
def test_chunks_equal_the_whole(tmp_path, make):
    line = read_line(make(tmp_path))
    chunks = line.traces[:4], line.traces[4:8]
    np.testing.assert_array_equal(np.concatenate(chunks), line.traces[:])
    np.testing.assert_array_equal(line.traces[1:99:2], line.traces[:][1::2])
    assert line.traces[SCANS:].shape == (0, line.channels, SAMPLES)


@pytest.mark.parametrize("make", MAKERS)
def test_a_file_cut_while_it_is_read_is_named(tmp_path, make):
    path = make(tmp_path)
    opened = read_line(path)
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(RadarError, match=f"{path.name} was cut short"):
        opened.traces[:]


def test_a_kilometre_of_array_data_is_not_loaded(tmp_path):
    path = tmp_path / "long.rd3"
    with path.open("wb") as file:
        file.truncate(40_000 * 22 * 256 * 2)
    offsets = " ".join(["0"] * 22)
    path.with_suffix(".rad").write_text(
        f"SAMPLES:256\nFREQUENCY:10000\nNUMBER_OF_CH:22\nCH_X_OFFSETS:{offsets}"
    )
    tracemalloc.start()
    last = read_line(path).traces[-100:]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert last.shape == (100, 22, 256)
    assert peak < 5e6


def test_lines_are_listed_once_in_natural_order(tmp_path):
    ten = gpr_files.mala(tmp_path, name="lane.10")
    gpr_files.mala(tmp_path, name="lane.2")
    two = gpr_files.mala(tmp_path, ".rd7", name="lane.2")
    (tmp_path / "._lane.3.rd3").write_bytes(b"macOS")
    assert list_lines(tmp_path) == [two, ten]
    ten.unlink()
    with pytest.raises(RadarError, match=r"lane\.10\.rad has no \.rd7 or \.rd3"):
        list_lines(tmp_path)


def test_what_is_not_a_survey_is_named(tmp_path):
    with pytest.raises(RadarError, match="holds no GPR lines"):
        list_lines(tmp_path)
    with pytest.raises(RadarError, match="does not exist"):
        read_line(tmp_path / "a.rd3")
    (tmp_path / "a.rd3").touch()
    with pytest.raises(RadarError, match=r"needs its header, a\.rad"):
        read_line(tmp_path / "a.rd3")


@pytest.mark.parametrize("quality", [-1, 5])
def test_a_written_mala_line_reads_back(tmp_path, quality):
    line = read_line(gpr_files.mala(tmp_path))
    fixes = dataclasses.replace(line.fixes, quality=np.full(2, quality))
    write_mala(tmp_path / "out" / "copy.rd7", dataclasses.replace(line, fixes=fixes))
    copy = read_line(tmp_path / "out" / "copy.rd7")
    np.testing.assert_array_equal(copy.traces[:], ramp(2))
    np.testing.assert_equal(vars(copy.fixes), vars(fixes))
    np.testing.assert_equal(vars(copy.coordinates), vars(line.coordinates))
    for name in ("sample_interval", "step", "channel_offsets", "antenna_separation", "frequency"):
        np.testing.assert_equal(getattr(copy, name), getattr(line, name))


def test_values_that_do_not_fit_write_nothing(tmp_path):
    with pytest.raises(RadarError, match="pass 16 bits"):
        write_mala(tmp_path / "a.rd3", Line(ramp() * 1000, 0.1))
    assert not list(tmp_path.iterdir())


TROUBLE = st.sampled_from(
    [b"nan", b"1e999", b"-1", b"0", b"9" * 30, b"\n", b",", b'"', b"\xff" * 4]
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", MAKERS)
@settings(max_examples=200)
@given(data=st.data())
def test_any_bytes_give_a_line_or_a_radar_error(make, data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = make(folder)
        if make is gpr_files.segy:
            path.with_suffix(".csv").write_text("scan,lat,lon,x,y,quality\n1,45,9,0,0,4\n")
        victim = data.draw(st.sampled_from(sorted(folder.iterdir())))
        content = bytearray(victim.read_bytes())
        for _ in range(data.draw(st.integers(1, 3))):
            at = data.draw(st.integers(0, len(content)) | st.integers(0, 60))
            patch = data.draw(st.binary(max_size=8) | TROUBLE)
            content[at : at + data.draw(st.sampled_from([len(patch), 0, 10**6]))] = patch
        victim.write_bytes(content)
        try:
            lines = [read_line(path) for path in list_lines(folder)]
            values = [line.traces[:] for line in lines]
        except RadarError as error:
            assert name in str(error)
            return
        for line, traces in zip(lines, values, strict=True):
            assert traces.shape == (line.scans, len(line.channel_offsets), line.samples)
            assert np.isfinite(traces).all() and line.sample_interval > 0
            assert not line.fixes or np.abs(line.fixes.latitude).max() <= 90


@pytest.mark.parametrize(
    ("name", "shape", "window", "step"),
    [
        ("fdtd/two_bars.rd3", (48, 1, 256), 10, 0.024),
        ("mala/ten_col.rd3", (10, 1, 512), 211.03, None),
        ("gprpy/FILE____032.DZT", (1040, 1, 512), 48, 0.02),
        ("gprpy/XLINE00.DT1", (531, 1, 1500), 1200, 0.6096),
        ("gssi_gnss/test_gssi.DZT", (345, 1, 2048), 2300, None),
        ("rebar/Lab_specimen_data.DZT", (332, 1, 512), 8, 0.3048 / 36),
    ],
)
def test_real_lines(real_data, name, shape, window, step):
    line = read_line(real_data / "gpr" / name)
    traces = line.traces[:][:, 0].astype(float)
    assert line.traces.shape == shape
    assert line.samples * line.sample_interval == pytest.approx(window, abs=0.01)
    assert line.step == pytest.approx(step)
    # A wrong stride would move the direct wave. In ten_col only every second trace has one.
    assert np.median(np.corrcoef(traces).diagonal(2)) > 0.6


def test_real_array_header(real_data, tmp_path):
    (tmp_path / "a.rad").write_bytes((real_data / "gpr/mala/array_header_only.rad").read_bytes())
    with (tmp_path / "a.rd3").open("wb") as file:
        file.truncate(44_300 * 256 * 2)
    line = read_line(tmp_path / "a.rd3")
    assert (line.traces.shape, line.notes) == ((1772, 25, 256), ())
    assert line.channel_offsets[[0, 12]].tolist() == [[-1.2, 2.58], [0, 0.044]]
