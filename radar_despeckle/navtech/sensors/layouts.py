"""What each sensor's scans look like, and what their cells mean."""

from dataclasses import dataclass
from typing import Literal

NOMINAL_AZIMUTHS = 400
RADIATE_BINS = 576
MAX_LOST_SPOKES = 3  # spread evenly over a turn, the rest are then under 3 degrees off
BOREAS_UPGRADE_TIME, BOREAS_UPGRADED_BIN_SIZE = 1632182400, 0.04381


@dataclass(frozen=True)
class Layout:
    bin_size: float  # metres; 0 if only the user knows
    stamp_position: str  # where the rows' times do not say
    most_bins: int | None = None
    metadata: Literal["never", "optional", "always"] = "never"
    flags_validity: bool = False
    first_bin_centre: float = 0.5  # in bins
    range_offset: float = 0.0
    working_bins: int = RADIATE_BINS  # in its usual scan


LAYOUTS = {
    "radiate": Layout(0.173611, "middle", RADIATE_BINS),
    "oxford": Layout(0.0432, "start", 3768, "always", flags_validity=True, working_bins=942),
    "boreas": Layout(
        0.0596, "middle", 6848, "always", first_bin_centre=0, range_offset=-0.31, working_bins=840
    ),
    "mulran": Layout(0.0596, "end", 3360, "optional", working_bins=840),
    "fomo": Layout(0.0438, "start", 6848, "always", working_bins=1712),
    "navtech": Layout(0.0, "end", metadata="optional"),
    "image": Layout(1.0, "middle"),
}
