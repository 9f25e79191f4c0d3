"""Small simulated surveys, and ways to measure where a mosaic puts their targets."""

import numpy as np
from scipy import ndimage

from radar_despeckle.gpr.simulator import Road, Target
from radar_despeckle.gpr.swath import Window

DEPTH, SLICE = 0.225, 4
IMAGING = {"permittivity": 6.0, "max_depth": 0.4, "slices": 8}
LIVE = {
    **IMAGING,
    "channels": 22,
    "channel_spacing": 0.071,
    "sample_interval": 0.078125,
    "antenna_separation": 0.06,
    "scan_spacing": 0.025,
}


def road_with_points(places, length, **road):
    targets = tuple(Target("point", place, place, DEPTH, strength=2.0) for place in places)
    return Road(length, targets=targets, layers=(), stones=2.0, **road)


def spots(mosaic, centre, reach=0.5):
    """The middle of each bright spot near a place on the map."""
    side = round(2 * reach / mosaic.layout.cell)
    window = Window.centred(complex(centre), mosaic.layout.cell, side, side)
    image = np.nan_to_num(mosaic.render(window, range(SLICE, SLICE + 1))[0])
    labels, count = ndimage.label(image > max(0.5 * image.max(), 0.02))
    return [
        complex(window.to_map(*at))
        for at in ndimage.center_of_mass(image, labels, range(1, count + 1))
    ]


def misses(mosaic, road):
    """Metres from each target to its one spot."""
    found = []
    for target in road.targets:
        truth = complex(road.place(*target.start))
        (spot,) = spots(mosaic, truth)
        found.append(abs(spot - truth))
    return np.array(found)


def events(recording, stack, epoch=1.8e9):
    """A lane as it would arrive live: (seconds, rows of scans or latitude and longitude)."""
    line, fixes = recording.line, recording.line.fixes
    made = [
        (epoch + t, (a, b))
        for t, a, b in zip(fixes.time, fixes.latitude, fixes.longitude, strict=True)
    ]
    for start in range(0, line.scans, stack):
        scans = line.traces[start : start + stack]
        stamp = epoch + recording.scan_times[start + len(scans) - 1]
        made.append((stamp, scans.reshape(-1, line.samples)))
    return sorted(made, key=lambda event: event[0])


def feed(live, stream, save_every=0):
    for count, (time, what) in enumerate(stream, 1):
        if isinstance(what, tuple):
            live.add_fix(time, *what, 0.02)
        else:
            live.add_scans(time, what)
        if save_every and count % save_every == 0:
            live.save()
