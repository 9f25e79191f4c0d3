"""The positions of one recorded line, on the clock of its scan numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radar_despeckle.gpr.positioning.jumps import MapFix


class Route(NamedTuple):
    scan: np.ndarray
    position: np.ndarray
    joined: np.ndarray
    period: float = 1.0
    """Seconds between fixes."""
    accuracy: float = np.inf
    """Metres, for its median fix."""

    @classmethod
    def through(cls, scan: Sequence[float] | np.ndarray, position: np.ndarray) -> "Route":
        return cls(np.asarray(scan, float), position, np.ones(len(scan), bool))

    def only(self, kept: np.ndarray) -> "Route":
        """The fixes of a mask. A break before one that is left out moves on to the next."""
        breaks = np.cumsum(~self.joined)[kept]
        joined = np.diff(breaks, prepend=0) == 0
        return self._replace(scan=self.scan[kept], position=self.position[kept], joined=joined)

    def fixes(self) -> list[MapFix]:
        return [
            MapFix(*row, self.accuracy)
            for row in zip(
                self.scan.tolist(), self.position.tolist(), self.joined.tolist(), strict=True
            )
        ]


NO_ROUTE = Route.through([], np.zeros(0, complex))
