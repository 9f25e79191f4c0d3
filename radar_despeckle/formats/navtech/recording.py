"""What a recording holds. Stamps are integer nanoseconds since 1970."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.navigation import Imu, NavSatFix, Velocity
from radar_despeckle.topics import RADAR_FRAME

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    """One scan, read only when asked for."""

    name: str  # a file name
    stamp: int | None
    read: Callable[[], np.ndarray]
    frame_id: str = RADAR_FRAME
    path: Path | None = None  # if it is an image file
    pixels: Callable[[], int] = lambda: 0  # without reading it, where that is known


class Recording(ABC):
    """Radar scans in time order, with whatever navigation data came with them."""

    sensor: str | None = None  # set only where the files say it

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failures: set[str] = set()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def frames(self) -> Iterator[Frame]: ...

    def files(self) -> list[Path]:
        """What an output must not replace."""
        return [self.path]

    def choices(self) -> dict[str, str]:
        """What, beside the path, decides which data this is."""
        return {}

    def fixes(self) -> Iterator[NavSatFix]:
        return iter(())

    def imu(self) -> Iterator[Imu]:
        return iter(())

    def has_odometry(self) -> bool:
        """Whether it has `velocities`, on the same clock as its scans."""
        return any(True for _ in self.velocities())

    def velocities(self) -> Iterator[Velocity]:
        return iter(())

    @contextmanager
    def skipping_failure(self, name: str = "") -> Iterator[None]:
        """Log and count a `RadarError`, so that the rest of the recording is still used."""
        try:
            yield
        except RadarError as error:
            self.add_failure(str(error) if name in str(error) else f"{name}: {error}")

    def add_failure(self, failure: str) -> None:
        if failure not in self.failures:
            self.failures.add(failure)
            log.error("%s", failure)

    def raise_failures(self) -> None:
        if self.failures:
            raise RadarError(
                f"left out {len(self.failures)} unusable part(s) of {self.path}, named above"
            )


def stamp_of(frame: Frame) -> int:
    if frame.stamp is None:
        raise RadarError("it has no time: its name is not one, and a time file has no line for it")
    return frame.stamp
