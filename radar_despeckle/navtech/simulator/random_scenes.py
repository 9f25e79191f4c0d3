"""Random scenes and receivers, varied enough that a network trained on them suits real radars."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from radar_despeckle.navtech.simulator.receiver import (
    BIN_SIZE,
    BINS,
    GLINT_OVERSAMPLING,
    SPOKES,
    Echoes,
    Receiver,
    deposit,
    from_decibels,
)

_REACH = (np.arange(BINS, dtype=np.float32) / BINS)[:, None]  # range as a share of the longest
_ANGLES = np.arange(SPOKES, dtype=np.float32) * np.float32(2 * np.pi / SPOKES)
_OUTLINE = np.linspace(-0.5, 0.5, 700)  # the scatterers along an object, as shares of its length


def random_receiver(rng: Generator) -> Receiver:
    looks, stepped = int(rng.integers(1, 5)), rng.random() < 0.35
    floors = (0, 16) if stepped else (10, 35) if rng.random() < 0.75 else (35, 80)
    return Receiver(
        range_blur=rng.uniform(0.85, 1.5),
        azimuth_blur=rng.uniform(0.85, 1.75),
        skirt_db=rng.uniform(-48, -24),
        skirt_width=rng.uniform(1.5, 7),
        streak_db=rng.uniform(-68, -46),
        looks=looks,
        counts_per_db=rng.uniform(1.5, 2.3) + (looks > 1) * rng.uniform(0, 0.8),
        floor_counts=rng.uniform(*floors),
        still_clutter=rng.random() < 0.7,
        scintillation_db=rng.uniform(0, 5),
        floor_ripple_db=tuple(rng.normal(0, rng.uniform(0, 2), 7)),
        spoke_jitter_db=rng.uniform(0, 0.5),
        interference=max(0, rng.uniform(-0.02, 0.02)),
        stepped=stepped,
    )


def random_echoes(rng: Generator) -> Echoes:
    """Kerbs, walls and cars along a road, among poles, vegetation and rough ground."""
    glint, diffuse = _objects(rng)
    glint += _lone_reflectors(rng) + _thickets(rng)
    diffuse += _vegetation(14, rng) + _vegetation(40, rng) + _ground(rng)
    for _ in range(3):  # multipath: weaker copies further down the same bearings
        delay = rng.integers(10, 300)
        loss = rng.uniform(-40, -16) + 6 * _wander(1, 60, glint.shape[1], rng)
        glint[delay:] += glint[:-delay] * from_decibels(loss)
    gain = _shadow_and_range_gain(glint, diffuse, rng)
    leakage = rng.uniform(5, 28) - rng.uniform(0.8, 4) * BINS * _REACH
    leakage = from_decibels(np.maximum(leakage + rng.normal(0, 3, (BINS, 1)), -60))
    return Echoes(glint * _finer(gain), diffuse * gain + leakage)


def _finer(cells: np.ndarray) -> np.ndarray:
    return cells.repeat(GLINT_OVERSAMPLING, 0).repeat(GLINT_OVERSAMPLING, 1)


def _coarser(fine: np.ndarray) -> np.ndarray:
    """The sum over each of the radar's cells."""
    return cv2.resize(fine, (SPOKES, BINS), interpolation=cv2.INTER_AREA) * GLINT_OVERSAMPLING**2


def _wander(rows: int, knots: int, length: int, rng: Generator) -> np.ndarray:
    """Rows of straight lines between normally distributed knots."""
    return cv2.resize(rng.standard_normal((rows, knots), np.float32), (length, rows))


def _terrain(cells: int, rng: Generator) -> np.ndarray:
    """A smooth random field, `cells` features across the ground plane, on the polar grid."""
    x, y = ((1 + _REACH * wave(_ANGLES)) * (cells / 2) for wave in (np.sin, np.cos))
    field = rng.standard_normal((cells, cells), np.float32)
    return cv2.remap(field, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _objects(rng: Generator) -> Echoes:
    """Outlines that are rough or smooth, some of them with posts."""
    count = int(rng.integers(24, 160))
    each, every = (count, 1), (count, len(_OUTLINE))
    kind = rng.random(each)
    kerb, car = kind < 0.12, kind > 0.55
    squared = rng.integers(2, size=each) * np.pi / 2 + rng.normal(0, 0.05, each)
    heading = np.where(rng.random(each) < 0.7, squared, rng.uniform(0, np.pi, each))
    heading = np.where(kerb, rng.normal(0, 0.03, each), heading)
    length = rng.uniform(*(np.select([kerb, car], v[:2], v[2]) for v in ((30, 1, 4), (140, 7, 35))))
    along = _OUTLINE * length
    roughness = rng.random(each) ** 3 * np.where(car, 0.9, 0.5)
    aside = along**2 * rng.normal(0, 0.003, each) + rng.normal(0, roughness, every)
    centre = rng.normal(0, 40, each) + 1j * rng.normal(0, np.where(kerb, 14, 35))
    points = centre + (along + 1j * aside) * np.exp(1j * heading)
    place = abs(points), np.angle(points) / (2 * np.pi) + rng.random()

    level = rng.uniform(4, 38, each) + rng.uniform(0, 8)
    level = level + rng.uniform(0, 7, each) * _wander(count, 24, len(_OUTLINE), rng)
    smooth = rng.random(each) < 0.35
    regular = np.diff(along / rng.uniform(0.8, 5, each) % 1, prepend=0) < 0
    scattered = rng.random(every) < length / len(_OUTLINE) * rng.uniform(0, 0.6, each)
    posts = np.where(rng.random(each) < 0.5, regular, scattered) & (rng.random(each) < 0.6)
    post_level = level + rng.normal(rng.uniform(0, 12, each), 4, every)
    steady = smooth * from_decibels(level - 6) + posts * from_decibels(post_level)
    rough = deposit(*place, ~smooth * from_decibels(level), GLINT_OVERSAMPLING)
    return Echoes(deposit(*place, steady, GLINT_OVERSAMPLING), _coarser(rough) / 2)


def _lone_reflectors(rng: Generator) -> np.ndarray:
    """Poles, signs and people, most of them faint."""
    count = int(2500 * rng.random() ** 2)
    power = from_decibels(3 - 11 * np.log(rng.uniform(0.005, 1, count)))
    ranges = rng.uniform(2, BINS * BIN_SIZE, count)
    return deposit(ranges, rng.random(count), power, GLINT_OVERSAMPLING)


def _thickets(rng: Generator) -> np.ndarray:
    """Patches crowded with reflectors."""
    inside = _finer(_terrain(30, rng) + _terrain(90, rng) / 2 > rng.uniform(0.6, 2.2))
    chosen = inside & (rng.random(inside.shape, np.float32) < rng.uniform(0, 0.02))
    power = np.zeros(inside.shape, np.float32)
    power[chosen] = from_decibels(rng.normal(rng.uniform(6, 24), 7, chosen.sum()))
    return power


def _vegetation(cells: int, rng: Generator) -> np.ndarray:
    outline = _terrain(cells, rng) + rng.uniform(0.1, 0.5) * _terrain(4 * cells, rng)
    outside = 0.5 - 0.5 * np.tanh((outline - rng.uniform(0.5, 2.2)) * rng.uniform(2, 12))
    texture = rng.uniform(0, 4) * _terrain(200, rng) + rng.uniform(0, 3) * _terrain(600, rng)
    return from_decibels(rng.uniform(3, 24) + 5 * _terrain(12, rng) + texture - 40 * outside)


def _ground(rng: Generator) -> np.ndarray:
    texture = 5 * _terrain(25, rng) + rng.uniform(0, 4) * _terrain(300, rng)
    return from_decibels(rng.uniform(-15, 14) + texture - rng.uniform(0, 25) * _REACH)


def _shadow_and_range_gain(glint: np.ndarray, diffuse: np.ndarray, rng: Generator) -> np.ndarray:
    solid = np.minimum((diffuse + _coarser(glint)) / 100, 1)
    in_front = np.pad(solid.cumsum(0)[:-4], ((4, 0), (0, 0)))
    shadow = np.minimum(in_front * rng.uniform(0, 0.9), rng.uniform(8, 35))
    return from_decibels(rng.uniform(-2, 8) - shadow - rng.uniform(0, 16) * _REACH)


def resembling(fit: Receiver, other: Receiver, rng: np.random.Generator) -> Receiver:
    """`other`, with about the noise of `fit`. It keeps what noise hides, such as its beam."""
    return replace(
        other,
        looks=fit.looks,
        stepped=fit.stepped,
        range_blur=fit.range_blur * rng.uniform(0.92, 1.08),
        counts_per_db=fit.counts_per_db * rng.uniform(0.92, 1.08),
        floor_counts=fit.floor_counts + fit.counts_per_db * rng.uniform(-1.5, 1.5),
    )
