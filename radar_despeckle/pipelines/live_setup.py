"""Whether a live mosaic's settings describe a radar, and fit the mosaic that they continue."""

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.filter_settings import InspectionSettings
from radar_despeckle.gpr.gnss import parse_crs
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.median_policy import load_table
from radar_despeckle.gpr.radar import Radar
from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.pipelines.mosaic import Mosaic

# What must not change within a mosaic, or its old and new parts would not match.
_BINDING = (
    "antenna_height",
    "slices",
    "gain",
    "low_cut",
    "high_cut",
    "aperture",
    *InspectionSettings.model_fields,
)


def check_settings(settings: LiveSettings) -> None:
    """Refuse at once what the first scans and fixes would show to be unusable."""
    for name in ("channels", "sample_interval"):
        if not getattr(settings, name):
            raise RadarError(f"{name} must be set: the scans do not say it")
    described_radar(settings, 256).banks()
    if settings.median_filter:
        load_table(settings.median_policy)
    if settings.crs:
        parse_crs(settings.crs)


def described_radar(settings: LiveSettings, samples: int) -> Radar:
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
    line = Line(shape, settings.sample_interval, None, offsets, settings.antenna_separation)
    return Radar.of(line, settings)


def check_continuation(mosaic: Mosaic, settings: LiveSettings) -> None:
    if not mosaic.begun:
        return
    layout, ground = mosaic.layout, mosaic.layout.ground
    if not layout.crs:
        raise RadarError(f"{mosaic.folder} is in local coordinates, so GNSS cannot continue it")
    chosen = {  # which the settings may leave open
        "crs": layout.crs,
        "cell_size": layout.cell,
        "permittivity": ground.permittivity,
        "frequency": ground.frequency,
        "max_depth": ground.max_depth,
    }
    for name, before in (chosen | {name: layout.settings[name] for name in _BINDING}).items():
        now = getattr(settings, name)
        if now != before and (now or name not in chosen):
            raise RadarError(
                f"{mosaic.folder} was begun with {name} = {before}, not {now}; "
                "set that, or choose another output"
            )
