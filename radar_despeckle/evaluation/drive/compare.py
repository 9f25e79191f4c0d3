"""Runs every method over a drive, in one pass that holds only a few seconds of it."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.evaluation.baselines import tuned
from radar_despeckle.evaluation.comparison import LARGEST_PANEL, Comparison
from radar_despeckle.evaluation.drive.moving import SPACING, WITNESSES, question_on
from radar_despeckle.evaluation.drive.standing import FEWEST_SCANS, CleanImage, Standstills
from radar_despeckle.evaluation.drive.views import views_of, with_later, working
from radar_despeckle.evaluation.settings import DriveSettings
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.navtech.scan import Scan
from radar_despeckle.navtech.sensors.sensor import Sensor
from radar_despeckle.pipelines.scan import ScanPipeline, ScanResults

_STRENGTHS = {"gaussian": (0.5, 0.65, 0.8, 1.0, 1.3), "nlm": (0.7, 0.9, 1.1)}
_SETTLING, _SETTLING_STILL = 4, 8  # scans that fusion gets before it is scored
_MOST_SCORED, _LEAST_APART = 60, 3
_MOST_LATER = 24  # scans in which the radar must get to its witnesses

Method = tuple[str, float]  # a row's name, and a filter's strength


class _Means:
    """Each method's running means."""

    def __init__(self) -> None:
        self._sums: dict[Method, dict[str, np.ndarray]] = defaultdict(dict)

    def add(self, method: Method, samples: dict[str, np.ndarray]) -> None:
        sums = self._sums[method]
        for figure, values in samples.items():
            sums[figure] = sums.get(figure, 0) + np.array([values.sum(dtype=float), values.size])

    def figures(self) -> dict[Method, dict[str, float]]:
        return {
            method: {figure: _figure(figure, *pair) for figure, pair in sums.items()}
            for method, sums in self._sums.items()
        }


def compare_drive(recording: Recording, settings: DriveSettings) -> Comparison:
    count = min(settings.limit or len(recording), len(recording))
    if count <= _SETTLING + WITNESSES:
        raise RadarError(
            f"{count} scan(s) of {recording.path} are too few: this needs "
            f"{_SETTLING + WITNESSES + 1} or more in a row; `evaluate scans` takes fewer"
        )
    pipeline, means, standstills = _pipeline(settings), _Means(), Standstills()
    rng, apart = np.random.default_rng(0), max(math.ceil(count / _MOST_SCORED), _LEAST_APART)
    due, scored, lost, shown = _SETTLING, 0, -1, None  # the first scan has nothing to match
    views = tqdm(
        views_of(recording, Sensor(settings.radar), count), None, count, False, disable=None
    )
    for index, (view, later) in enumerate(with_later(views, _MOST_LATER)):
        standstills.add(view)
        lost += not view.estimate.tracking
        question = question_on(view, later, rng) if index >= due else None
        results = _through(pipeline, question.scan if question else view.raw)
        if question:
            for method, result in _every_method(results).items():
                means.add(method, question.answers(result))
            due, scored = index + apart, scored + 1
        elif view.estimate.tracking and (not shown or index <= max(count // 2, _SETTLING + 2)):
            shown = results

    still = standstills.longest()
    stands = len(still) >= FEWEST_SCANS
    if stands:
        _score_standing(CleanImage(still), _pipeline(settings), means)
    moving = f"{WITNESSES * SPACING:g} m within {_MOST_LATER} scans"
    losses = f" Odometry was lost in {lost} of {count} scans." if lost > 0 else ""
    if not (shown and (scored or stands)):
        raise RadarError(
            f"nothing to score in {recording.path}: the radar never moves {moving}, "
            f"and never stands for {FEWEST_SCANS + 5} scans.{losses}"
        )
    note = f"Scored {scored} scan(s) on the move" if scored else f"The radar never moves {moving}"
    note += f"; it stands for {len(still)}." if stands else "; it never stands for long enough."
    figures, pictures = _at_their_best(means.figures()), _every_method(shown)
    return Comparison(
        {_title(method): row for method, row in figures.items()},
        {_title(method): _from_above(pictures[method], shown) for method in figures},
        note + losses,
    )


def _pipeline(settings: DriveSettings) -> ScanPipeline:
    chain = {name: value for name, value in settings.values().items() if name != "limit"}
    return ScanPipeline(**chain, cartesian_size=LARGEST_PANEL)


def _through(pipeline: ScanPipeline, scan: Scan) -> ScanResults:
    results = pipeline(scan.image(), scan.stamp)
    _ = results.fused_scan  # fusion needs every scan, scored or not
    return results


def _every_method(results: ScanResults) -> dict[Method, np.ndarray]:
    """Each one's working counts."""
    raw = working(results.raw).counts
    filtered = {
        (tuned.NAMES[key], strength): tuned.for_scans(strength)[key](raw)
        for key, strengths in _STRENGTHS.items()
        for strength in strengths
    }
    return {
        ("Raw", 0): raw,
        **filtered,
        ("Despeckled", 0): working(results.despeckled_scan).counts,
        ("Fused", 0): working(results.fused_scan).counts,
    }


def _score_standing(clean: CleanImage, pipeline: ScanPipeline, means: _Means) -> None:
    for index, scan in enumerate(clean.given):
        results = _through(pipeline, scan)
        if index >= _SETTLING_STILL:
            for method, result in _every_method(results).items():
                means.add(method, clean.squared_errors(result))


def _figure(name: str, total: float, count: float) -> float:
    mean = total / count if count else math.nan
    return math.sqrt(mean) if name.endswith("_error") else 100 * mean


def _at_their_best(figures: dict[Method, dict[str, float]]) -> dict[Method, dict[str, float]]:
    """One strength of each: that which leaves least of the raw scans' faults, and loses least."""
    raw = figures["Raw", 0]

    def cost(method: Method) -> float:
        shares = [
            1 - value / 100 if name in ("solid_lit", "movers_lit") else value / max(raw[name], 1e-9)
            for name, value in figures[method].items()
        ]
        return float(np.nansum(shares))

    best = (min(strengths, key=cost) for _, strengths in groupby(figures, lambda method: method[0]))
    return {method: figures[method] for method in best}


def _title(method: Method) -> str:
    name, strength = method
    return f"{name}, strength {strength:g}" if strength else name


def _from_above(counts: np.ndarray, results: ScanResults) -> np.ndarray:
    return results.cartesian(replace(working(results.raw), counts=counts.clip(0, 255)))
