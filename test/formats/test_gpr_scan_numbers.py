import zipfile

import gpr_files
import numpy as np
import pytest
from gpr_files import SCANS, gga

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr import read_line
from radar_despeckle.formats.gpr._fixes import FixLog, LoggedFix
from radar_despeckle.formats.gpr._scan_numbers import renumbered
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import SurveySettings
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.survey import build_mosaic


def logged(folder, numbers, remark=""):
    """A line whose log has a fix each second."""
    path = gpr_files.sensors_software(folder)
    entries = (f"Trace #{number}\n{gga(f'1200{at:02}')}\n" for at, number in enumerate(numbers))
    path.with_suffix(".GPS").write_text("".join(entries))
    with path.with_suffix(".HD").open("a") as header:
        header.write(f"\r\n{remark}\r\n")
    return read_line(path)


def numbered(numbers, scans):
    log = FixLog()
    for time, number in enumerate(numbers):
        log.add(LoggedFix(number, 45.0, 9.0, time=time))
    return renumbered(Line(np.zeros((scans, 1, 64)), 0.1, **log.fields()))


def test_a_log_that_restarts_is_put_end_to_end(tmp_path):
    line = logged(tmp_path, [1, 2, 3, 1, 2, 3])
    assert line.fixes.scan.tolist() == (line.fixes.time - 43_200).tolist() == list(range(SCANS))
    assert "restart after 3; its 2 parts were put end to end." in line.notes[-1]


def test_sparse_parts_are_joined_to_within_their_interval():
    line = numbered([*range(0, 100, 10), *range(0, 50, 10), *range(0, 80, 10)], 230)
    assert np.abs(line.fixes.scan - np.arange(0, 230, 10)).max() <= 1
    assert "3 parts were put end to end, to within 27 scans" in line.notes[-1]


def test_parts_that_do_not_add_up_place_nothing():
    line = numbered([*range(40), *range(100)], 100)
    assert (len(line.fixes), line.rejected) == (0, {"misnumbered": 140})
    assert "add up to 140 for 100 scans" in line.notes[-1]


@pytest.mark.parametrize(
    "numbers",
    [
        [0, 10, 20, 30, 4, 50, 60, 70],  # a damaged number
        [0, 10, 20, 30, 40, 50, 35, 45, 55, 65],  # backing up
        [40, 50, 60, 70, 0, 10, 20, 30],  # rows in another order
    ],
)
def test_other_disorder_is_no_restart(numbers):
    line = numbered(numbers, 71)
    assert line.fixes.scan.tolist() == sorted(numbers) and not line.notes


def test_a_table_that_restarts_is_named(tmp_path):
    path = gpr_files.sensors_software(tmp_path)
    path.with_suffix(".csv").write_text("scan,x,y\n1,0,0\n3,1,0\n5,2,0\n2,3,0\n4,4,0\n6,5,0\n")
    with pytest.raises(RadarError, match="the scan numbers restart after 5"):
        read_line(path)


@pytest.mark.parametrize(
    ("numbers", "reversals", "seconds"),
    [([1, 2, 6], 1, [2, 1, 0]), ([1, 2, 6], 2, [0, 1, 2]), ([6, 5, 1], 1, [2, 1, 0])],
)
def test_a_reversed_line_takes_its_log_with_it_once(tmp_path, numbers, reversals, seconds):
    fixes = logged(tmp_path, numbers, "PROFILE REVERSED\r\n" * reversals).fixes
    assert (fixes.time - 43_200).tolist() == seconds
    assert fixes.scan.tolist() == ([0, 4, 5] if reversals == 1 else [0, 1, 5])


def test_a_real_line_that_was_joined_and_reversed(real_data, tmp_path):
    path = real_data / "cases/gps_counter_restart/XLINEA0.DT1"
    line = read_line(path)
    # Each trace carries the recorder's clock, which differs from the fixes' by a constant.
    clock = np.fromfile(path, [("header", "<f4", 32), ("values", "<i2", 1000)])["header"][:, 23]
    offset = clock[line.fixes.scan] - line.fixes.time
    assert np.quantile(np.abs(offset - np.median(offset)), 0.95) < 2
    with Mosaic(tmp_path, create=True) as mosaic:
        report = build_mosaic([line], mosaic, SurveySettings(permittivity=6.0, max_depth=2.0))
        track = np.concatenate([swath.position for swath in mosaic.store.every()])
    assert (report.scans_placed, report.gaps) == (1246, 0)
    assert report.distance == pytest.approx(311.25, rel=0.05)
    assert np.abs(np.diff(track)).max() < 0.6


def test_a_reversed_line_in_a_gpz_takes_its_log_with_it(tmp_path):
    loose = logged(tmp_path, [1, 2, 6], "PROFILE REVERSED\r\n")
    with zipfile.ZipFile(tmp_path / "site.gpz", "w") as archive:
        for path in loose.files:
            archive.write(path, f"Lineset/{path.name}")
    packed = read_line(tmp_path / "site.gpz")
    assert packed.fixes.scan.tolist() == [0, 4, 5] and packed.notes == loose.notes

    # A table replaces the log, so nothing is reversed or said to be.
    (tmp_path / f"{loose.name}.csv").write_text("scan,latitude,longitude\n1,45,9\n2,45.1,9\n")
    packed = read_line(tmp_path / "site.gpz")
    assert packed.fixes.scan.tolist() == [0, 1] and not packed.notes
