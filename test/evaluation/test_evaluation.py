from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from radar_despeckle import Despeckler, EdgeMapper
from radar_despeckle.cli import main
from radar_despeckle.evaluation import metrics
from radar_despeckle.evaluation.real_scans.neighbours import neighbour_means
from radar_despeckle.evaluation.real_scans.scores import ScanScorer
from radar_despeckle.navtech.simulator.clean_scan import clean_scan
from radar_despeckle.navtech.simulator.random_scenes import random_echoes
from radar_despeckle.navtech.simulator.receiver import Receiver
from radar_despeckle.navtech.simulator.scene_sets import TEST, simulate
from radar_despeckle.networks.dggnet import sobel_magnitude


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments):
    return CliRunner().invoke(main, arguments.split())


def table(arguments):
    result = run(arguments)
    assert result.exit_code == 0, result.output
    lines = [line for line in result.stdout.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: dict(zip(header[1:], map(float, row[1:]), strict=True)) for row in rows}


def shapes():
    image = np.full((96, 120), 70, np.uint8)
    cv2.circle(image, (40, 40), 24, 160, -1)
    cv2.rectangle(image, (70, 50), (110, 85), 30, -1)
    return cv2.GaussianBlur(image, (0, 0), 0.7)


def write_scans(receiver, count):
    """Scans of one scene from a standing radar, in `scans/`. Returns the clean scan."""
    rng = np.random.default_rng(3)
    echoes = random_echoes(rng)
    Path("scans").mkdir()
    for index, scan in enumerate(islice(receiver.turns(echoes, rng), count)):
        cv2.imwrite(f"scans/{index}.png", np.rint(scan).astype(np.uint8))
    return clean_scan(receiver, echoes, rng)


def test_psnr_and_ssim_match_scikit_image():
    reference = pytest.importorskip("skimage.metrics")
    clean = shapes() / 255
    noisy = clean + np.random.default_rng(0).normal(0, 0.05, clean.shape)
    ssim = reference.structural_similarity(
        noisy, clean, data_range=1, gaussian_weights=True, use_sample_covariance=False
    )
    assert metrics.ssim(noisy, clean) == pytest.approx(ssim, abs=1e-4)
    assert metrics.psnr(noisy, clean) == pytest.approx(26.02, abs=0.15)


def test_enl_counts_the_looks_of_flat_ground():
    clean = shapes() / 255
    noisy = clean * np.random.default_rng(0).gamma(9, 1 / 9, clean.shape)
    assert metrics.enl(noisy, clean) == pytest.approx(9, rel=0.15)


def test_the_f_score_ignores_scale_and_gives_chance_a_tenth():
    one, other = np.random.default_rng(0).random((2, 200, 200))
    assert metrics.edge_f_score(5 * one, one) == 1
    assert metrics.edge_f_score(other, one) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(("model", "spread"), [("spnet", 0), ("dggnet", 1)])
def test_general_models_beat_filters_that_all_help(model, spread):
    cv2.imwrite("clean.png", shapes())
    rows = table(
        f"evaluate images clean.png --model {model} --spread {spread} --filters lee,srad,nlm "
        "--picture all.png"
    )
    noisy, *filters, ours = (row["PSNR"] for row in rows.values())
    assert len(filters) == 3
    assert noisy + 4 < min(filters)
    assert max(filters) + 1 < ours
    assert cv2.imread("all.png").shape[:2] == (2 * (96 + 22), 3 * 260)


def test_the_edge_map_beats_sobel_on_the_despecklers_output():
    rows = table("evaluate edges simulator --limit 3")
    ours = rows["Edge map of dggnet-navtech"]
    assert ours["F-score"] > rows["Sobel after spnet-navtech"]["F-score"]
    assert ours["error"] < rows["Sobel on the noisy image"]["error"] / 2


def test_neighbours_are_moved_back_through_a_turn():
    _, clean = simulate(TEST, 1, 1)
    (mean,) = neighbour_means([np.roll(clean, shift, 1) for shift in (-1, 0, 1)])
    unmoved = (np.roll(clean, -1, 1) + np.roll(clean, 1, 1)) / 2
    assert abs(mean - clean)[30:-30].mean() < abs(unmoved - clean)[30:-30].mean() / 2


def test_the_four_figures_tell_blur_from_despeckling():
    write_scans(Receiver(), 3)
    rows = table("evaluate scans scans --sensor radiate --filters lee")
    nothing, ours = rows["Nothing"], rows["spnet-navtech"]
    scans = [cv2.imread(f"scans/{index}.png", 0) for index in range(3)]
    blur = ScanScorer(scans)(lambda scan: cv2.medianBlur(scan, 7))
    assert nothing["peak_loss"] == 0 <= ours["peak_loss"] < 2 < 15 < blur["peak_loss"]
    assert ours["next_scan"] < 0.75 * nothing["next_scan"]
    assert ours["floor_noise"] < nothing["floor_noise"] / 3


def test_adapting_helps_on_a_radar_unlike_the_simulated_ones():
    clean = write_scans(Receiver(range_blur=2.6, counts_per_db=3.5, looks=1, floor_counts=60), 6)
    rows = table("train adapt scans mine.safetensors --sensor radiate --steps 100 --scenes 6")
    assert rows["After"]["next_scan"] < rows["Before"]["next_scan"]
    scan = cv2.imread("scans/5.png", 0)
    before, after = ((Despeckler(model=m)(scan) - clean).std() for m in (None, "mine.safetensors"))
    assert after < 0.9 * before


def test_adapting_a_dggnet_improves_its_edges(one_thread):
    clean = write_scans(Receiver(range_blur=2.6, counts_per_db=3.5, looks=1, floor_counts=60), 6)
    table("train adapt scans mine --sensor radiate --model dggnet-navtech --steps 120 --scenes 3")
    scan = cv2.imread("scans/5.png", 0)
    truth = sobel_magnitude(torch.tensor(clean).float()[None, None])[0, 0].numpy()
    before, after = (abs(EdgeMapper(model=m)(scan) / 3 - truth).mean() for m in (None, "mine"))
    assert after < 0.9 * before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate images missing", "does not exist"),
        ("evaluate images clean.png --filters wiener", "some of gaussian lee"),
        ("evaluate images clean.png --picture clean.png --overwrite", "replace the input"),
        ("evaluate images clean.png --picture table.txt", "name an image"),
        ("evaluate edges clean.png --model spnet", "only a DGGNet"),
        ("evaluate scans clean.png --sensor image", "needs polar"),
        ("train adapt clean.png out --sensor radiate", "adapting needs 6"),
        ("export spnet-navtech clean.png", "already exists"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    cv2.imwrite("clean.png", shapes())
    result = run(arguments)
    assert result.exit_code == 1
    assert cause in result.output
