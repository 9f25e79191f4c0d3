"""What a report shows. Pictures are `data:` URLs, and places are east + 1j * north."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from radar_despeckle.formats.maps.layout import Layout
from radar_despeckle.gpr.cracks.finder import Crack
from radar_despeckle.gpr.mapping.chainage import Route
from radar_despeckle.gpr.settings import CrackSettings
from radar_despeckle.gpr.swath import Window


class Box(NamedTuple):
    """In percent of a frame, from its top left."""

    left: float
    top: float
    width: float
    height: float


class Frame(NamedTuple):
    """Axes and labels, with the box in which a picture lies under them."""

    picture: str
    aspect: float
    box: Box


class LaneSection(NamedTuple):
    lane: int
    grey: np.ndarray
    """Slice x column."""
    span: tuple[float, float]
    """Chainage, or with no `offset` the metres along the lane."""
    offset: float | None
    """Metres to the right, if it runs along the road."""
    ends: tuple[complex, complex]


class CloseUp(NamedTuple):
    picture: str
    width: float
    """Metres."""
    best_slice: int


class ListedCrack(NamedTuple):
    number: int
    """In order of chainage."""
    feature: int
    """Its `id` in the GeoJSON."""
    found: Crack
    chainage: float
    offset: float
    degrees: tuple[float, float] | None
    """Longitude and latitude."""
    close_up: CloseUp | None


@dataclass(frozen=True, eq=False)
class Sheet:
    span: tuple[float, float]
    """Chainage."""
    window: Window
    frame: Frame
    slices: list[str]
    sections: list[tuple[int, Frame, str]]
    """Each with its lane's number."""
    lanes: int
    """How many it has, with a section or without."""


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    layout: Layout
    route: Route
    overview: Frame
    sheets: list[Sheet]
    reduced: bool
    """Whether each cell of the slices holds the strongest of several scans."""
    first_slice: int
    cracks: list[ListedCrack]
    crack_counts: Frame | None
    no_search: str
    """Why cracks were not looked for; empty if they were."""
    crack_settings: CrackSettings
    sentences: list[str]
    earlier_runs: list[list[str]]
