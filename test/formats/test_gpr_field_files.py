"""Files as they come from the field: other makes, several antennas, and recordings cut short."""

import gpr_files
import numpy as np
import pytest

from radar_despeckle.formats.gpr import list_lines, read_line


def test_ids_gives_the_pair_of_antennas_that_was_used(tmp_path):
    line = read_line(gpr_files.ids(tmp_path))
    assert (line.step, line.antenna_separation, line.frequency) == (0.025, 0.06, 2000)
    assert line.sample_interval == pytest.approx(0.125)
    np.testing.assert_array_equal(line.traces[:][..., 2:], gpr_files.ramp()[..., 2:])
    timed = read_line(gpr_files.ids(tmp_path, wheel=0))
    assert (timed.step, timed.scan_rate) == (None, 250)


def test_real_ids_wall(real_data):
    lines = [read_line(path) for path in list_lines(real_data / "gpr/ids_wall")]
    line = lines[0]
    assert (len(lines), line.traces.shape, line.notes) == (15, (449, 1, 512), ())
    assert sum(line.scans for line in lines) == 6752  # as its authors say, with the step
    assert (line.step, line.antenna_separation, line.frequency) == (0.004, 0.065, 3000)
    traces = line.traces[:][:, 0]
    spectrum = np.abs(np.fft.rfft(traces - traces.mean(axis=0))).mean(axis=0)
    assert 2 < np.fft.rfftfreq(512, line.sample_interval)[spectrum.argmax()] < 3.5  # GHz
