"""What several stages read off a scan: where its cells lie, and the level of its noise."""

import numpy as np

from radar_despeckle.navtech.scan import Scan

COUNT = 1 / 255  # of full scale: about half a decibel


def ranges_of(scan: Scan) -> np.ndarray:
    """Metres to the centre of each bin."""
    return scan.first_range + np.arange(len(scan.counts)) * scan.bin_size


def pitch_of(scan: Scan) -> float:
    """Turns from one spoke to the next."""
    steps = scan.bearings[1:] - scan.bearings[:-1]
    return median(steps) if steps.any() else 1.0


def floor_of(scan: Scan) -> float:
    return median(far_cells(scan))


def far_cells(scan: Scan) -> np.ndarray:
    """A sample of the farther half of the measured cells, which is mostly noise."""
    sample = np.s_[::5, ::3]
    cells = scan.counts[sample]
    measured = np.broadcast_to(scan.valid, scan.counts.shape)[sample]
    if scan.missing is not None:
        measured = measured & ~scan.missing[sample]
    cells = cells[measured] if measured.any() else cells.ravel()
    return cells[len(cells) // 2 :]


def median(values: np.ndarray) -> float:
    """Of finite values. `np.median` looks for NaN too, which takes several times as long."""
    middle = values.size // 2
    parted = np.partition(values, middle, axis=None)
    return (float(parted[: values.size - middle].max()) + float(parted[middle])) / 2
