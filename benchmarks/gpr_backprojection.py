"""Back projection beside pylops' Kirchhoff adjoint: one line, one grid, one aperture, one thread.

Both have their delay tables built beforehand. Needs `pip install pylops`.
"""

import warnings

import numpy as np
from pylops.waveeqprocessing import Kirchhoff
from timing import median_seconds

from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.imaging.backprojection import BackProjector, Optics
from radar_despeckle.gpr.imaging.conditioning import Conditioner, remove_background
from radar_despeckle.gpr.imaging.rays import LIGHT_SPEED
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.gpr.simulator import Array, Drive, Road, Target, record

SCANS, STEP, APERTURE, PERMITTIVITY = 400, 0.025, 0.6, 6.0
DEPTHS = np.linspace(0.004, 1.024, 256)


def main() -> None:
    road = Road(10, targets=(Target("pipe", (5, -1), (5, 1), 0.4),), layers=())
    line = record(road, Drive(((0, 0), (1, SCANS * STEP))), Array(channels=1, separation=0)).line
    traces = remove_background(line.traces[:SCANS].astype(np.float32), 400, 0, SCANS)
    settings = ImagingSettings()
    system = GprSystem.of(line, settings)
    conditioner = Conditioner(system, 1200.0, settings, line.traces[:SCANS])
    (bank,), depths = system.banks(), DEPTHS[:, None]
    optics, aperture = Optics(PERMITTIVITY, 1200.0), np.full_like(depths, APERTURE)
    projector = BackProjector(
        bank, STEP, conditioner.interval, optics, depths, aperture, bank.right
    )
    padded = np.pad(traces, ((projector.halo,) * 2, (0, 0), (0, 0)))
    analytic = conditioner(padded, projector.samples)

    # pylops pairs every source with every receiver. One source that adds no delay, and receivers
    # at half the speed, is the same zero-offset sum without the 399 pairs a scan it does not need.
    along = np.arange(SCANS) * STEP
    reach = np.abs(along[:, None, None] - along)  # image x, 1, receiver
    speed = LIGHT_SPEED / PERMITTIVITY**0.5
    delays = 2 * np.hypot(reach, DEPTHS[:, None]) / speed
    delays = np.where(reach < APERTURE, delays, 1e6).reshape(-1, SCANS).astype(np.float32)
    section = np.ascontiguousarray(analytic[0, :, projector.halo : -projector.halo].real.T)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        kirchhoff = Kirchhoff(
            DEPTHS,
            along,
            np.arange(section.shape[1]) * conditioner.interval,
            np.zeros((2, 1)),
            np.stack([along, 0 * along]),
            speed,
            np.ones(1),
            0,
            mode="byot",
            trav=(np.zeros((len(delays), 1), np.float32), delays),
            engine="numba",
            dtype="float32",
        )

    ours = projector(analytic, envelope=False)[:, 0]
    theirs = (kirchhoff.H @ section.ravel()).reshape(ours.shape)
    peaks = [np.unravel_index(np.abs(image).argmax(), image.shape) for image in (ours, theirs)]
    alone, whole, peer = median_seconds(
        lambda: projector(analytic),
        lambda: projector(conditioner(padded, projector.samples)),
        lambda: kirchhoff.H @ section.ravel(),
    )
    print(f"{SCANS} scans to {len(DEPTHS)} depths, {APERTURE} m either way")
    for name, (scan, depth) in zip(("ours", "pylops"), peaks, strict=True):
        print(f"{name} puts the pipe {along[scan]:.3f} m along and {DEPTHS[depth]:.3f} m deep")
    print(f"pylops Kirchhoff                     {1000 * peer:6.1f} ms")
    print(f"back projection, with the envelope   {1000 * alone:6.1f} ms, {peer / alone:.0f} times")
    print(f"the same with conditioning           {1000 * whole:6.1f} ms, {peer / whole:.0f} times")


if __name__ == "__main__":
    main()
