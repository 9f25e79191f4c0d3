"""Whether a live mosaic's settings describe a GPR, and fit the mosaic that they continue."""

from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.median_filter.policy import load_table
from radar_despeckle.gpr.positioning.gnss import parse_crs
from radar_despeckle.gpr.settings import GEOMETRY, LiveSettings
from radar_despeckle.pipelines.mosaic import Mosaic

_SYSTEM = (*GEOMETRY, "channel_spacing")  # different values can describe the same system


def check_settings(settings: LiveSettings) -> None:
    """Refuse at once what the first scans and fixes would show to be unusable."""
    for name in ("channels", "sample_interval"):
        if not getattr(settings, name):
            raise RadarError(f"{name} must be set: the scans do not say it")
    described_system(settings, 256).banks()
    if settings.mosaic.inspection.median_filter:
        load_table(settings.mosaic.inspection.median_policy)
    if settings.mosaic.track.crs:
        parse_crs(settings.mosaic.track.crs)


def described_system(settings: LiveSettings, samples: int) -> GprSystem:
    offsets = np.zeros((settings.channels, 2))
    for axis, name in enumerate(("channel_right", "channel_forward")):
        if words := getattr(settings, name).split():
            try:
                offsets[:, axis] = np.array(words, float).reshape(settings.channels)
            except ValueError:
                offsets[:, axis] = np.nan
            if not np.isfinite(offsets).all():
                raise RadarError(f"{name} must be {settings.channels} numbers with spaces between")
    shape = np.zeros((0, settings.channels, samples))
    line = Line(shape, settings.sample_interval, None, offsets)
    return GprSystem.of(line, settings.mosaic.imaging)


def check_continuation(mosaic: Mosaic, settings: LiveSettings) -> None:
    """Every setting must be as it was, or the old and the new part would not match."""
    if not mosaic.begun:
        return
    layout, ground = mosaic.layout, mosaic.layout.ground
    if not layout.crs:
        raise RadarError(f"{mosaic.folder} is in local coordinates, so GNSS cannot continue it")
    saved = layout.saved(LiveSettings)
    chosen: dict[str, Any] = {  # the values in use, where the settings may say 0 or nothing
        "crs": layout.crs,
        "cell_size": layout.cell,
        "permittivity": ground.permittivity,
        "frequency": ground.frequency,
        "max_depth": ground.max_depth,
    }
    before, now = saved.values() | chosen, settings.values()
    now |= {name: now[name] or value for name, value in chosen.items()} | layout.predated()
    before["antenna_height"] = ground.antenna_height
    if now["antenna_height"] < 0:
        now["antenna_height"] = ground.antenna_height
    by_meaning = (*_SYSTEM, "median_policy")
    changed = [name for name in now if now[name] != before[name] and name not in by_meaning]
    old_policy, policy = before["median_policy"], now["median_policy"]
    if not changed and not _same_policy(mosaic, old_policy, policy):
        raise RadarError(
            f"{mosaic.folder} was begun with median_policy = {old_policy!r}, and "
            f"{policy!r} now holds another; give that one, or choose another output"
        )
    # Version 1 did not store what a survey's headers said.
    if not changed and saved.channels and not _same_system(saved, settings):
        changed = [name for name in _SYSTEM if now[name] != before[name]]
    if changed:
        differences = "; ".join(f"{name} = {before[name]!r}, not {now[name]!r}" for name in changed)
        raise RadarError(
            f"{mosaic.folder} was begun with {differences}; set that, or choose another output"
        )


def _same_policy(mosaic: Mosaic, old_policy: str, policy: str) -> bool:
    """By its content, under any name. A mosaic keeps the bundled one that it was begun with."""
    if not (old_policy or policy) or mosaic.policy is None:
        return True
    return np.array_equal(mosaic.policy, load_table(policy))


def _same_system(saved: LiveSettings, settings: LiveSettings) -> bool:
    """To within a header's rounding."""
    old, new = (
        np.hstack([system.sample_interval, system.step or 0, system.separation, *system.offsets])
        for system in (described_system(saved, 256), described_system(settings, 256))
    )
    return old.shape == new.shape and np.allclose(old, new, rtol=1e-3, atol=1e-5)
