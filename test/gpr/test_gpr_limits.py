import numpy as np
import pytest

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.gpr_survey import GprSurvey
from radar_despeckle.formats.gpr import read_line
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr import limits
from radar_despeckle.gpr.imaging.antennas import GprSystem
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import ImagingSettings, LiveSettings


def line_of(channels, samples):
    offsets = np.column_stack([0.05 * np.arange(channels), np.zeros(channels)])
    far = limits.MAX_METRES
    return Line(np.ones((2, channels, samples), np.int16), 0.1, far, offsets, far)


@pytest.mark.parametrize("shape", [(256, 512), (2, 65_536), (1, 8)])
def test_whatever_is_read_is_taken_by_the_imager_and_the_node(tmp_path, shape):
    write_mala(tmp_path / "line.rd3", line_of(*shape))
    line = read_line(tmp_path / "line.rd3")
    system = GprSystem.of(line, ImagingSettings())
    assert (len(system.offsets), system.samples) == shape
    assert LiveSettings(**GprSurvey([line]).geometry()).channels == shape[0]


@pytest.mark.parametrize("shape", [(257, 16), (1, 65_537), (1, 7), (256, 513)])
def test_reader_and_imager_refuse_alike(tmp_path, shape):
    write_mala(tmp_path / "line.rd3", line_of(*shape))
    with pytest.raises(RadarError, match=r"NUMBER_OF_CH|SAMPLES|the limits are"):
        read_line(tmp_path / "line.rd3")
    with pytest.raises(RadarError, match="the limits are"):
        GprSystem.of(line_of(*shape), ImagingSettings())
