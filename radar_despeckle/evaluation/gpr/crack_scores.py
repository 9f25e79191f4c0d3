"""How many of a simulated road's cracks the finder reports, and what else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from radar_despeckle.evaluation.gpr.roads import surveyed
from radar_despeckle.gpr.cracks.finder import Crack, CrackFinder
from radar_despeckle.gpr.median_filter import AdaptiveMedian
from radar_despeckle.gpr.settings import CrackSettings
from radar_despeckle.gpr.simulator import Road
from radar_despeckle.gpr.simulator.noise import add_noise

_NEAR = 0.1  # metres


@dataclass
class CrackScore:
    cracks: int = 0
    reported: int = 0
    errors: list[tuple[float, float, float]] = field(default_factory=list)
    """For each crack found, the metres by which its place, depth and length are off."""

    @property
    def found(self) -> int:
        return len(self.errors)

    @property
    def false_alarms(self) -> int:
        return self.reported - self.found

    def add(self, road: Road, reports: Sequence[Crack]) -> None:
        """A report finds a crack if half of each is near the other. A second one is false."""
        unclaimed = list(reports)
        self.reported += len(reports)
        for target in (target for target in road.targets if target.kind == "crack"):
            self.cracks += 1
            truth = road.outline(target)
            for report in unclaimed:
                distance = np.abs(report.course[:, None] - truth)
                place = float(np.median(distance.min(axis=1)))
                if max(place, np.median(distance.min(axis=0))) < _NEAR:
                    length = float(np.abs(np.diff(truth)).sum())
                    self.errors.append((place, report.depth - target.depth, report.length - length))
                    unclaimed.remove(report)
                    break


def with_shallow_pipes(road: Road) -> Road:
    """Every second pipe raised among the cracks and laid square, so neither gives it away."""
    rng, targets = np.random.default_rng(road.seed), list(road.targets)
    pipes = [index for index, target in enumerate(targets) if target.kind == "pipe"]
    for index in pipes[road.seed % 2 :: 2]:
        pipe = targets[index]
        station = (pipe.start[0] + pipe.end[0]) / 2
        ends = {"start": (station, pipe.start[1]), "end": (station, pipe.end[1])}
        targets[index] = replace(pipe, depth=rng.uniform(0.08, 0.3), **ends)  # type: ignore[arg-type]
    return replace(road, targets=tuple(targets))


def crack_scores(
    roads: Iterable[Road], median: AdaptiveMedian, settings: CrackSettings, seed: int
) -> dict[str, CrackScore]:
    """The noise is Gaussian and impulse together, on slices in the pictures' grey levels."""
    scores: dict[str, CrackScore] = {}
    for road in roads:
        rng = np.random.default_rng([seed, road.seed])
        points: dict[str, list[np.ndarray]] = {}
        with surveyed(road) as mosaic:
            finder = CrackFinder(mosaic.layout.ground, mosaic.layout.cell, settings)
            white = mosaic.white_levels().astype(np.float32)[:, None, None]
            for tile in map(mosaic.layout.window, mosaic.store.stale_tiles()):
                window = tile.grown(finder.margin)
                raw, swaths = mosaic.render(window), list(mosaic.store.within(window.bounds))
                noisy = np.array([_mixed_noise(grey, rng) for grey in np.minimum(raw / white, 1)])
                for name, slices in (
                    ("raw", raw),
                    ("raw, filtered", median(raw)),
                    ("noisy", noisy * white),
                    ("noisy, filtered", median(noisy) * white),
                ):
                    points.setdefault(name, []).append(finder.points(slices, window, swaths, tile))
        for name, parts in points.items():
            scores.setdefault(name, CrackScore()).add(road, finder.cracks(np.concatenate(parts)))
    return scores


def _mixed_noise(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return add_noise(add_noise(grey, "gaussian", rng), "impulse", rng)
