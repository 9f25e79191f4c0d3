"""Odometry and fusion together on the simulated drive, judged by its truth."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from radar_despeckle import Despeckler
from radar_despeckle.navtech.fusion.fusion import Fusion
from radar_despeckle.navtech.odometry.odometry import Odometry
from radar_despeckle.navtech.simulator.drive import StreetDrive
from radar_despeckle.navtech.simulator.receiver import BIN_SIZE

FLOOR, LIT = 21, 15
SETTLED, SCANS = 6, 10


@pytest.fixture(scope="module")
def drive():
    """The scans after the first few, stacked, with their truths."""
    street, despeckler, odometry, fusion = StreetDrive(), Despeckler(), Odometry(), Fusion()
    rows = []
    for index in range(SCANS):
        raw = despeckler.sensor.unpack(street.scan(index))
        clean = despeckler.process(raw)
        fused = fusion.update(raw, clean, odometry.update(raw))
        if index >= SETTLED:
            scene, artefacts, vehicles, people = street.truth(index)
            empty = cv2.dilate(scene, np.ones((5, 3))) < FLOOR + 5
            rows.append(
                {"despeckled": clean.counts, "fused": fused, "scene": scene}
                | {"vehicles": vehicles, "people": people, "on_streak": artefacts.streaks > 1}
                | {name: empty & (power > 10) for name, power in artefacts._asdict().items()}
            )
    return SimpleNamespace(**{name: np.array([row[name] for row in rows]) for name in rows[0]})


@pytest.mark.parametrize(
    ("artefact", "most_left"), [("streaks", 0.25), ("own_echoes", 0.1), ("ghosts", 0.92)]
)
def test_artefacts_survive_despeckling_and_fusion_takes_them_down(drive, artefact, most_left):
    cells = getattr(drive, artefact)
    before, after = (
        (image - drive.scene)[cells].mean() for image in (drive.despeckled, drive.fused)
    )
    assert cells.sum() > 200
    assert before > LIT
    assert after < most_left * before


@pytest.mark.parametrize(("mover", "least_lit"), [("vehicles", 0.97), ("people", 0.85)])
def test_fusion_keeps_what_moves(drive, mover, least_lit):
    cells = getattr(drive, mover) & (drive.scene > FLOOR + LIT + 5)
    if mover == "people":  # those on a streak have the next test
        cells &= ~drive.on_streak
    assert cells.sum() > 50
    assert (drive.fused[cells] > FLOOR + LIT).mean() > least_lit


@pytest.mark.xfail(strict=True, reason="a person no brighter than the streak goes with it")
def test_fusion_keeps_people_on_a_streak(drive):
    cells = drive.people & (drive.scene > FLOOR + LIT + 5) & drive.on_streak
    assert (drive.fused[cells] > FLOOR + LIT).mean() > 0.85


def test_the_fused_scan_is_nearest_the_scene(drive):
    beyond_leakage = np.s_[:, 10:]  # the transmitter's, which the scene has and fusion removes
    despeckled, fused = (
        np.std((image - drive.scene)[beyond_leakage]) for image in (drive.despeckled, drive.fused)
    )
    assert fused < 0.7 * despeckled


def test_the_truth_is_what_a_drive_without_artefacts_averages_to():
    plain, truth = StreetDrive(artefacts=False), StreetDrive().truth(3)
    error = cv2.blur(plain.scan(3) - truth.scene, (9, 9))
    assert abs(error.mean()) < 0.5
    assert abs(error).max() < LIT
    assert not np.any(plain.truth(3).artefacts)
    rear_of_the_car_ahead = np.flatnonzero(truth.vehicles[:, [0, -1]].any(1))[0] * BIN_SIZE
    assert rear_of_the_car_ahead == pytest.approx(24 - 4.4 / 2, abs=0.3)
