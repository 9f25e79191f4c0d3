"""The 11 bytes that start each azimuth row in Oxford's layout, which Boreas and MulRan share."""

from typing import NamedTuple

import numpy as np

from radar_despeckle.errors import RadarError

RECORD = np.dtype([("time", "<i8"), ("encoder", "<u2"), ("flag", "u1")])
ENCODER_STEPS = 5600
VALID = 255


class Metadata(NamedTuple):
    records: np.ndarray  # a `RECORD` for each row
    written: np.ndarray  # which hold a step that the encoder has, and about the same date
    middle: int  # the median time, in the records' unit

    @property
    def ticks_a_second(self) -> float:
        """MulRan's times are in nanoseconds; Oxford's and Boreas's in microseconds."""
        return 1e9 if self.middle > 10**17 else 1e6

    @property
    def unix_time(self) -> float:
        return self.middle / self.ticks_a_second

    def seconds_spanned(self) -> float:
        return float(np.ptp(self.records["time"][self.written])) / self.ticks_a_second

    def seconds_after(self, stamp: int) -> float:
        """From a stamp in nanoseconds to the first row's time."""
        first = int(self.records["time"][self.written][0]) * round(1e9 / self.ticks_a_second)
        return (first - stamp) / 1e9

    def bearings(self) -> np.ndarray:
        """Each row's angle in turns, ascending."""
        turns = self.records["encoder"][self.written] / ENCODER_STEPS
        # A fall of over half a turn passes zero; a smaller one is jitter.
        turns[1:] += np.cumsum(turns[1:] - turns[:-1] < -0.5)
        turns = np.maximum.accumulate(turns)
        if not 0 < turns[-1] - turns[0] < 1.1:
            raise RadarError("the rows' encoder angles do not advance through one turn")
        return np.interp(np.arange(len(self.records)), np.flatnonzero(self.written), turns)


def read_metadata(image: np.ndarray) -> Metadata | None:
    """None if the rows do not start with times since 2001 and encoder steps."""
    if image.dtype != np.uint8 or image.shape[1] <= RECORD.itemsize:
        return None
    records = np.ascontiguousarray(image[:, : RECORD.itemsize]).view(RECORD)[:, 0]
    times = records["time"].copy()
    dated = (times > 10**15) & (times < 10**16) | (times > 10**18)
    if not dated.any():
        return None
    middle = int(np.sort(times[dated])[np.count_nonzero(dated) // 2])
    written = dated & (abs(times - middle) < middle * 1e-8)  # about 15 s, in either unit
    written &= records["encoder"] <= ENCODER_STEPS
    steps = records["encoder"][written]
    if len(steps) < 2 or 2 * len(steps) < np.count_nonzero(times):
        return None
    advances = np.count_nonzero(steps[1:] > steps[:-1])
    return Metadata(records, written, middle) if 2 * advances > len(steps) - 1 else None
