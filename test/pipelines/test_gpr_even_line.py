"""Lines without a wheel, and surveys of several antennas, through the commands."""

import json
from dataclasses import replace

import gpr_files
import numpy as np
import pytest
import rasterio
from gpr_surveys import road_with_points
from rosbags.highlevel import AnyReader

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import read_line
from radar_despeckle.gpr.line import Coordinates
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.gpr.simulator import Drive, record
from radar_despeckle.pipelines.even_line import even_line
from radar_despeckle.pipelines.section import migrate

SETTINGS = ImagingSettings()
MARKS = [5, 55, 105, 130, 155]


def walked(folder, marks=MARKS, **options):
    """A line whose samples hold the millimetres from its first mark."""
    millimetres = np.interp(np.arange(160), MARKS, 500 * np.arange(5))
    traces = np.tile(millimetres[:, None], 16)
    return read_line(gpr_files.timed_gssi(folder, traces, marks, **options))


def test_marks_space_a_line(tmp_path):
    line = even_line(walked(tmp_path, [*MARKS, 56, 57]), SETTINGS)  # one button press is held
    assert line.step * (line.scans - 1) == pytest.approx(2)
    expected = 1000 * line.step * np.arange(line.scans)
    np.testing.assert_allclose(line.traces[:][:, 0, 8], expected, atol=3)
    np.testing.assert_allclose(line.traces[7:30], line.traces[:][7:30], atol=1e-3)
    assert len(line.notes) == 2 and "9 of the 160 scans" in line.notes[1]


def test_settings_outrank_the_header(tmp_path):
    line = walked(tmp_path, metres_per_mark=0)
    with pytest.raises(RadarError, match="give mark_spacing for its 5 marks"):
        even_line(line, SETTINGS)
    spaced = even_line(line, SETTINGS, mark_spacing=2)
    assert spaced.step * (spaced.scans - 1) == pytest.approx(8)
    assert even_line(line, ImagingSettings(scan_spacing=0.1)) is line


def test_a_missed_mark_is_pointed_out(tmp_path):
    line = even_line(walked(tmp_path, [0, 20, 40, 80, 100, 120]), SETTINGS)
    assert any("after mark 3" in note for note in line.notes)


def test_marks_space_the_scans_between_surveyed_ends(tmp_path):
    ends = Coordinates(np.array([5, 155]), np.array([10.0, 12.0]), np.zeros(2), np.zeros(2))
    line = even_line(replace(walked(tmp_path), coordinates=ends), SETTINGS)
    assert line.coordinates.scan.tolist() == [0, line.scans - 1]
    assert line.coordinates.east.tolist() == [10, 12]


def test_gnss_spaces_a_section_through_changes_of_pace():
    road = road_with_points([(1.5, 0), (5.0, 0)], 7)
    drive = Drive(((0, 0), (3, 2), (4, 3), (5, 3), (6, 4), (7.5, 7)), scan_rate=100)
    line = record(road, drive).line
    settings = ImagingSettings(permittivity=6, max_depth=0.4, channel=line.channels // 2)
    section = migrate(line, settings)
    brightest = section.image[0].max(axis=0)
    found = [
        section.along[(brightest * side).argmax()]
        for side in (section.along < 3, section.along > 3)
    ]
    assert found == pytest.approx([1.5, 5.0], abs=0.05)


@pytest.mark.parametrize(
    ("name", "options", "metres", "window"),
    [
        ("segy_wrong_scalar/test.sgy", (), 55.5, 400),
        ("segy_float_coordinates/L.sgy", (), 5.98, 48.1),
        ("gpz/project.GPZ", (), 11.55, 200),
        ("dzt_marks/L.DZT", (), 4.5, 48),
        ("dzt_two_antennas/DF.DZT", ("--antenna", 800), 5.98, 24),
    ],
)
def test_cases_are_migrated_at_their_length(
    cli, real_data, tmp_path, name, options, metres, window
):
    path = real_data / "cases" / name
    line = read_line(path, *options[1:])
    assert line.samples * line.sample_interval == pytest.approx(window, abs=0.1)
    cli("migrate", path, tmp_path / "a.tif", "--permittivity", 6, "--max-depth", 0.5, *options)
    with rasterio.open(tmp_path / "a.tif") as file:
        assert file.width * file.res[0] == pytest.approx(metres, rel=0.01)


def test_cases_lie_where_they_were_recorded(real_data):
    fixes = read_line(real_data / "cases/segy_float_coordinates/L.sgy").fixes
    assert (fixes.latitude[0], fixes.longitude[0]) == (47, 8)
    table = read_line(real_data / "cases/mala_array_pos/road_002.rd3").coordinates
    assert (table.east[0], table.north[0]) == (500_004.8, 6_000_000)
    with pytest.raises(RadarError, match="CMP/WARR"):
        read_line(real_data / "cases/velocity_sounding/XLINE00.DT1")


@pytest.mark.parametrize(("antenna", "interval"), [(0, 25 / 512), (400, 50 / 512)])
def test_two_frequencies_never_share_a_map_or_a_bag(cli, real_data, tmp_path, antenna, interval):
    survey, options = real_data / "cases/two_frequencies", ("--antenna", antenna)
    said = cli("mosaic", survey, tmp_path / "map", "--permittivity", 6, "--slices", 2, *options)
    assert "of 600 scans" in said and "by GNSS" in said
    assert "not to blend" in " ".join(
        json.loads((tmp_path / "map/report.json").read_text())["summary"]
    )
    assert "600 GPR scan(s) of 2" in cli("to-bag", survey, tmp_path / "a.mcap", *options)
    with AnyReader([tmp_path / "a.mcap"]) as bag:
        said = [data for link, _, data in bag.messages() if link.topic == "/gpr/geometry"]
    assert f'"sample_interval": {interval}'.encode() in bytes(said[0])
