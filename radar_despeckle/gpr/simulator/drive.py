"""Driving an array along a road, with a GNSS receiver that has the faults of real ones."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyproj
from scipy.interpolate import PchipInterpolator

from radar_despeckle.gpr.line import Fixes, Line
from radar_despeckle.gpr.simulator.echoes import Array, SimulatedTraces
from radar_despeckle.gpr.simulator.road import Road

SPEED = 60 / 3.6
_RTK, _FLOAT_RTK = 4, 5


@dataclass(frozen=True)
class Drive:
    """The GNSS antenna's path along a lane. It may stop and back up."""

    waypoints: tuple[tuple[float, float], ...]
    """Seconds and station. The vehicle faces the way it first moves."""
    offset: float = 0.0
    step: float = 0.025
    """Metres between scans, unless there is a `scan_rate`."""
    scan_rate: float | None = None
    lever: tuple[float, float] = (0.0, 0.0)
    """Metres that the array lies right and ahead of the GNSS antenna."""


@dataclass(frozen=True)
class GnssFaults:
    rate: float = 10.0
    noise: float = 0.01
    """Metres, on each axis."""
    latency: float = 0.0
    jumps: float = 0.0
    """The share of fixes at which the position leaps by 0.3 to 20 m, for one or two fixes."""
    outages: tuple[tuple[float, float], ...] = ()
    """From and to which second there is no fix."""
    floating: tuple[tuple[float, float], ...] = ()
    """From and to which second RTK floats: it says so, and drifts by half a metre."""


class SimulatedLane(NamedTuple):
    line: Line
    scan_times: np.ndarray
    """Seconds, on the clock of `line.fixes.time`."""
    position: np.ndarray
    """Where the array really was at each scan: east + 1j * north."""
    heading: np.ndarray


def record(
    road: Road,
    drive: Drive,
    array: Array | None = None,
    faults: GnssFaults | None = None,
    seed: int = 0,
    name: str = "lane",
) -> SimulatedLane:
    array, faults = array or Array(), faults or GnssFaults()
    seconds, stations = np.array(drive.waypoints, float).T
    station_at = PchipInterpolator(seconds, stations)
    about_turn = math.pi if stations[stations != stations[0]][0] < stations[0] else 0.0
    if drive.scan_rate:
        times = np.arange(seconds[0], seconds[-1], 1 / drive.scan_rate)
    else:
        ticks = np.linspace(seconds[0], seconds[-1], round(np.ptp(seconds) * 500) + 2)
        moves = np.abs(np.diff(road.place(station_at(ticks), drive.offset)))
        wheel = np.concatenate([[0], np.cumsum(moves)])
        times = np.interp(np.arange(0, wheel[-1], drive.step), wheel, ticks)
    station = station_at(times)
    heading = road.heading_at(station) + about_turn
    lever = complex(drive.lever[1], -drive.lever[0])
    position = road.place(station, drive.offset) + lever * np.exp(1j * heading)

    logged = np.arange(seconds[0], seconds[-1] + 1e-9, 1 / faults.rate)
    antenna = road.place(station_at(logged - faults.latency), drive.offset)
    scan = np.rint(np.interp(logged, times, np.arange(len(times)))).astype(np.int64)
    line = Line(
        SimulatedTraces(road, array, station, position, heading, seed),
        array.sample_interval,
        None if drive.scan_rate else drive.step,
        array.offsets,
        array.separation,
        frequency=array.frequency,
        scan_rate=drive.scan_rate,
        fixes=_fixes(road, faults, logged, scan, antenna, np.random.default_rng([seed, 2])),
        name=name,
    )
    return SimulatedLane(line, times, position, heading)


def survey(
    road: Road,
    lanes: int = 3,
    array: Array | None = None,
    faults: GnssFaults | None = None,
    speed: float = SPEED,
) -> list[SimulatedLane]:
    """Lanes that overlap by a fifth, driven there and back, one after the other."""
    array = array or Array()
    seconds = math.ceil(road.length / speed * 10) / 10
    driven = []
    for lane in range(lanes):
        start, end = (0.0, road.length)[:: -1 if lane % 2 else 1]
        began = lane * (seconds + 1)
        offset = (lane - (lanes - 1) / 2) * 0.8 * array.channels * array.pitch
        drive = Drive(((began, start), (began + seconds, end)), offset)
        seed = 1000 * road.seed + lane
        driven.append(record(road, drive, array, faults, seed, f"lane_{lane + 1}"))
    return driven


def _fixes(
    road: Road,
    faults: GnssFaults,
    times: np.ndarray,
    scan: np.ndarray,
    position: np.ndarray,
    rng: np.random.Generator,
) -> Fixes:
    def during(spans: tuple[tuple[float, float], ...]) -> np.ndarray:
        return np.array([any(a <= time <= b for a, b in spans) for time in times], bool)

    count = len(times)
    position = position + rng.normal(0, faults.noise, (count, 2)) @ [1, 1j]
    for index in np.flatnonzero(rng.random(count) < faults.jumps):
        leap = 0.3 * (20 / 0.3) ** rng.random() * np.exp(1j * rng.uniform(0, math.tau))
        position[index : index + rng.integers(1, 3)] += leap
    floating, kept = during(faults.floating), ~during(faults.outages)
    position += floating * 0.5 * np.exp(1j * times / 3)
    to_degrees = pyproj.Transformer.from_crs(road.crs, "EPSG:4326", always_xy=True)
    longitude, latitude = to_degrees.transform(position.real, position.imag)
    return Fixes(
        scan=scan[kept],
        latitude=latitude[kept],
        longitude=longitude[kept],
        height=np.full(count, 400.0)[kept],
        quality=np.where(floating, _FLOAT_RTK, _RTK)[kept],
        time=times[kept],
        accuracy=np.where(floating, 0.5, max(2 * faults.noise, 0.01))[kept],
        hdop=np.full(count, 0.8)[kept],
    )
