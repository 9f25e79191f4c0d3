import math
import tracemalloc
from itertools import islice

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from radar_despeckle.cli import main
from radar_despeckle.evaluation.drive.moving import question_on
from radar_despeckle.evaluation.drive.standing import Standstills
from radar_despeckle.evaluation.drive.views import View, views_of, with_later, working
from radar_despeckle.formats.navtech.simulated_drive import SimulatedDrive
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.navtech.simulator.drive import StreetDrive
from radar_despeckle.navtech.simulator.random_scenes import random_echoes
from radar_despeckle.navtech.simulator.receiver import Receiver

NEAR = ["--sensor", "navtech", "--range-resolution", "0.173611", "--azimuth-axis", "columns"]


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", "drive", *map(str, arguments)])


def rows_of(result):
    """By the method's name, without its strength."""
    assert result.exit_code == 0, result.output
    lines = [line.split("|")[1:-1] for line in result.stdout.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line] for line in lines)
    return {
        name.split(",")[0]: dict(zip(header[1:], map(float, figures), strict=True))
        for name, *figures in rows
    }


def write(folder, scans):
    for index, scan in enumerate(scans):
        cv2.imwrite(str(folder / f"{index:03}.png"), np.rint(scan).astype(np.uint8))


def standing_scans(count):
    rng = np.random.default_rng(3)
    return (scan[:160] for scan in islice(Receiver().turns(random_echoes(rng), rng), count))


@pytest.fixture(scope="module")
def views():
    return list(views_of(SimulatedDrive(), Sensor(SensorSettings()), 6))


def test_the_simulated_drive_ranks_the_methods(tmp_path):
    result = evaluate("simulator", "--limit", 11, "--picture", tmp_path / "all.png")
    rows = rows_of(result)
    assert list(rows) == ["Raw", "Gaussian blur", "Non-local means", "Despeckled", "Fused"]
    raw, blur, _, despeckled, fused = rows.values()
    assert list(raw) == ["false_lit", "solid_lit", "movers_lit"]
    assert raw["false_lit"] > blur["false_lit"] > despeckled["false_lit"] > 2 * fused["false_lit"]
    assert fused["solid_lit"] > 98
    assert fused["movers_lit"] > rows["Non-local means"]["movers_lit"] + 20
    assert "Scored 2 scan(s) on the move; it never stands" in result.stdout
    assert cv2.imread(str(tmp_path / "all.png")).shape[:2] == (2 * 662, 3 * 644)


def test_later_scans_tell_the_scene_from_its_streaks(views):
    question = question_on(views[2], views[3:], np.random.default_rng(0))
    scene, artefacts, vehicles, people = StreetDrive().truth(2)
    empty, solid, movers = question.cells.values()
    traffic = cv2.dilate((vehicles | people).astype(np.uint8), np.ones((7, 7))) > 0
    assert (scene[empty & ~traffic] < 36).mean() > 0.99
    assert (scene[solid] > 36).mean() > 0.99
    assert empty[30:500][artefacts.streaks[30:500] > 10].mean() > 0.5
    planted, measured = working(question.scan).counts, working(views[2].raw).counts
    assert movers.sum() == 12
    assert planted[movers].mean() > measured[movers].mean() + 20
    assert np.array_equal(planted[empty], measured[empty])


def test_a_scan_is_not_scored_across_lost_odometry(views):
    lost = views[4]._replace(estimate=Estimate.lost(views[3].estimate.pose, "a test"))
    assert not question_on(views[1], [*views[2:4], lost, views[5]], np.random.default_rng(0))


def test_a_radar_that_only_stands_gets_its_errors(tmp_path):
    write(tmp_path, standing_scans(30))
    result = evaluate(tmp_path, *NEAR)
    rows = rows_of(result)
    assert list(rows["Raw"]) == ["still_error", "object_error"]
    raw, blur, _, despeckled, _ = (row["still_error"] for row in rows.values())
    assert raw > blur > despeckled
    assert rows["Fused"]["object_error"] < rows["Despeckled"]["object_error"]
    assert "The radar never moves" in result.stdout


@pytest.mark.parametrize(
    ("scans", "words"),
    [
        (lambda: standing_scans(7), "7 scan(s) of"),
        (lambda: standing_scans(9), "never moves 3 m within 24 scans, and never stands for 29"),
        (lambda: np.zeros((9, 160, 400)), "Odometry was lost in 8 of 9 scans"),
    ],
)
def test_a_recording_with_nothing_to_score_says_why(tmp_path, scans, words):
    write(tmp_path, scans())
    result = evaluate(tmp_path, *NEAR)
    assert result.exit_code == 1
    assert words in result.output


def test_a_long_standstill_takes_no_more_memory_than_a_short_one():
    sensor, still = Sensor(SensorSettings()), Estimate.given(Pose(), Twist())

    def peak(count):
        standstills = Standstills()
        scans = (View(sensor.unpack(np.ones((576, 400), np.uint8)), still) for _ in range(count))
        tracemalloc.start()
        for view, _ in with_later(scans, 24):
            standstills.add(view)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert math.isclose(peak(400), peak(100), rel_tol=0.1)


def test_oxford_is_scored_on_its_own_finer_bins(real_data):
    rows = rows_of(evaluate(real_data / "navtech/oxford"))
    assert rows["Raw"]["movers_lit"] > 90
    assert rows["Raw"]["false_lit"] > rows["Despeckled"]["false_lit"] > rows["Fused"]["false_lit"]
