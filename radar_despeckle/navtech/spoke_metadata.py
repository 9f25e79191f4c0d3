"""The 11 bytes that start each azimuth row in Oxford's layout, which Boreas and MulRan share."""

import numpy as np

RECORD = np.dtype([("time", "<i8"), ("encoder", "<u2"), ("flag", "u1")])
ENCODER_STEPS = 5600
VALID = 255


def read_metadata(image: np.ndarray) -> np.ndarray | None:
    """Each row's `RECORD`, or None if the rows do not start with times and encoder steps."""
    if image.dtype != np.uint8 or image.shape[1] <= RECORD.itemsize:
        return None
    records = np.ascontiguousarray(image[:, : RECORD.itemsize]).view(RECORD)[:, 0]
    written = records[is_written(records)]
    if len(written) < 2 or 2 * len(written) < np.count_nonzero(records["time"]):
        return None
    advances = np.diff(written["encoder"].astype(int)) > 0
    return records if advances.mean() > 0.5 else None


def is_written(records: np.ndarray) -> np.ndarray:
    """Which records hold a step that the encoder has, and about the same date since 2001."""
    times = records["time"]
    dated = (times > 10**15) & (times < 10**16) | (times > 10**18)
    if dated.any():
        middle = np.median(times[dated])
        dated &= abs(times - middle) < middle * 1e-8  # about 15 s, in either unit
    return dated & (records["encoder"] <= ENCODER_STEPS)


def in_nanoseconds(records: np.ndarray) -> bool:
    """MulRan's times are; Oxford's and Boreas's are in microseconds."""
    return bool(np.median(records["time"]) > 10**17)


def seconds(records: np.ndarray) -> np.ndarray:
    return records["time"] / (1e9 if in_nanoseconds(records) else 1e6)
