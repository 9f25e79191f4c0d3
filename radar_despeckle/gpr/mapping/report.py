"""What a mosaic was made from, what was left out, and how far it can be trusted."""

from collections import Counter
from dataclasses import dataclass, field

from radar_despeckle.gpr.imaging.imager import Ground
from radar_despeckle.gpr.imaging.permittivity import ASSUMED
from radar_despeckle.gpr.lane import Tally
from radar_despeckle.gpr.positioning.wheel import AGAINST_WHEEL

_GOOD_POSITIONS = 0.1  # metres, beyond which neighbouring lanes visibly disagree


def describe_ground(ground: Ground) -> str:
    value, origin = f"Permittivity {ground.permittivity:g}", ground.permittivity_origin
    if error := ground.permittivity_error:
        share = error / ground.permittivity / 2
        return f"{value} +/- {error:g} ({origin} of {ground.evidence}), so depths +/- {share:.0%}."
    caution = "; give it, or depths are a guess" if origin.startswith(ASSUMED) else ""
    withheld = f" No estimate was made: {ground.evidence}." if ground.evidence else ""
    return f"{value} ({origin}){caution}.{withheld}"


@dataclass
class Report:
    positions: str
    by_gnss: bool
    accuracy: float | None = None
    """Metres, for the median fix."""
    rejected_fixes: Counter[str] = field(default_factory=Counter)
    scans_placed: int = 0
    scans_unplaced: int = 0
    scans_lost: int = 0
    """For want of memory, while a live mosaic could not be saved. They may also be `placed`."""
    gaps: int = 0
    distance: float = 0.0
    wheel_distance: float = 0.0
    """What the wheels measured of `distance`."""
    dead_channels: list[int] = field(default_factory=list)
    imaging: list[str] = field(default_factory=list)
    """What the depths rest on besides the permittivity."""
    notes: list[str] = field(default_factory=list)
    earlier_runs: list[list[str]] = field(default_factory=list)
    """What was reported each time before, if the mosaic was continued."""

    def count(self, tally: Tally) -> None:
        self.scans_placed += tally.placed
        self.scans_unplaced += tally.unplaced
        self.gaps += tally.gaps
        self.distance += tally.distance
        self.wheel_distance += tally.rolled
        self.rejected_fixes[AGAINST_WHEEL] += tally.against_wheel
        self.dead_channels = sorted({*self.dead_channels, *tally.dead_channels})

    def sentences(self) -> list[str]:
        total = self.scans_placed + self.scans_unplaced
        said = [
            f"Placed {self.scans_placed:,} of {total:,} scans, over {self.distance:,.1f} m, "
            f"by {self.positions}."
        ]
        if self.wheel_distance and abs(self.distance - self.wheel_distance) > 0.1 * self.distance:
            said.append(f"The wheel measured that distance as {self.wheel_distance:,.1f} m.")
        if self.scans_unplaced:
            said.append(
                f"Scans left out, with no trustworthy position: {self.scans_unplaced:,} "
                f"({self.scans_unplaced / total:.1%})."
            )
        if self.scans_lost:
            said.append(f"Scans lost while the mosaic could not be saved: {self.scans_lost:,}.")
        if causes := [f"{n:,} {cause}" for cause, n in self.rejected_fixes.most_common() if n]:
            said.append(f"Fixes left out: {', '.join(causes)}.")
        if self.gaps:
            said.append(f"The track goes on without scans in {self.gaps:,} places, left empty.")
        if self.dead_channels:
            said.append(f"Silent channels, left out: {', '.join(map(str, self.dead_channels))}.")
        return [*said, *([self._trust()] if self.by_gnss else []), *self.imaging, *self.notes]

    def _trust(self) -> str:
        if self.accuracy is None:
            return "The fixes do not say how accurate they are; without RTK, expect metres."
        if self.accuracy <= _GOOD_POSITIONS:
            return f"Positions are good to about {self.accuracy:g} m."
        return (
            f"Positions cannot be trusted to better than about {self.accuracy:g} m: lines may be "
            "shifted by that much, and targets doubled or broken where they meet."
        )
