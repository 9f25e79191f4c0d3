"""What the depths rest on, as sentences for a report."""

from collections.abc import Sequence

from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.imaging.estimate import GIVEN
from radar_despeckle.gpr.imaging.imager import Focus


def describe_imaging(focus: Focus, others: Sequence[GprSystem] = ()) -> list[str]:
    """`others` are further systems that were imaged with the same ground and settings."""
    ground, settings = focus.ground, focus.settings
    height, origin = ground.antenna_height, ground.height_origin
    if height or origin == GIVEN:
        said = [f"Antennas {height:g} m above the ground ({origin})."]
    else:
        said = [f"Antennas taken to be on the ground ({origin}); if not, give antenna_height."]
    if not all(system.separation for system in (focus.system, *others)):
        said.append(
            f"Antenna separation {ground.assumed_separation:g} m (assumed, as the radar does not "
            "say); give antenna_separation, or shallow depths may be off."
        )
    if zeros := sorted(focus.time_zeros):
        origin = GIVEN if settings.time_zero >= 0 else "from each channel's direct wave"
        span = " to ".join(dict.fromkeys(f"{zero:g}" for zero in (zeros[0], zeros[-1])))
        said.append(f"Time zero {span} ns into the record ({origin}).")
    if not settings.background_scans:
        return said
    if not settings.keep_lengthwise:
        said.append("What runs along the track was removed with the background.")
    elif focus.lengthwise and focus.lengthwise.narrow:
        said.append(
            "Without a wide array, a pipe along the track looks like a layer: it is faint, and "
            "removed with the background unless it ends within the line."
        )
    return said
