"""The limits of a GPR line, which the readers, the settings and the imager share."""

from radar_despeckle.errors import RadarError

MAX_CHANNELS = 256
MIN_SAMPLES, MAX_SAMPLES = 8, 2**16
MAX_SCAN_VALUES = 2**17
MAX_METRES = 1000  # of a step, a separation or an offset
MIN_SAMPLE_INTERVAL, MAX_SAMPLE_INTERVAL = 1e-4, 1e3  # ns
MAX_PERMITTIVITY = 100


def check_scan_size(source: object, channels: int, samples: int) -> None:
    if not (
        1 <= channels <= MAX_CHANNELS
        and MIN_SAMPLES <= samples <= MAX_SAMPLES
        and channels * samples <= MAX_SCAN_VALUES
    ):
        raise RadarError(
            f"{source} has {channels} channels of {samples} samples: the limits are "
            f"{MAX_CHANNELS} channels, {MIN_SAMPLES} to {MAX_SAMPLES:,} samples and "
            f"{MAX_SCAN_VALUES:,} values a scan"
        )
