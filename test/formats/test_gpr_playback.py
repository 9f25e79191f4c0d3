import dataclasses
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.codec import Codec
from radar_despeckle.formats.bags.gpr_survey import GprSurvey
from radar_despeckle.formats.bags.message_fields import decode_image
from radar_despeckle.formats.bags.playback import open_playback
from radar_despeckle.gpr.simulator import Array, Drive, Road, record
from radar_despeckle.nodes._gpr.settings import MosaickerNodeSettings

LINE = record(Road(), Drive(((0, 0), (2, 5), (3, 5), (5, 10))), Array(channels=2)).line


@pytest.mark.parametrize("times", [np.positive, np.floor, lambda time: time * np.nan])
def test_messages_hold_every_scan_and_keep_each_fix_at_its_scan(times):
    fixes = dataclasses.replace(LINE.fixes, time=times(LINE.fixes.time))
    survey, codec = GprSurvey([dataclasses.replace(LINE, fixes=fixes)] * 2), Codec()
    entries = list(survey.messages(codec))
    assert {message.topic for message, _ in entries} == survey.topics(codec)
    assert (np.diff([message.time for message, _ in entries]) >= 0).all()
    rows = [decode_image(codec.decode(message)) for message, scans in entries if scans]
    assert np.array_equal(np.concatenate(rows), np.tile(LINE.traces[:].reshape(-1, 256), (2, 1)))
    scans_before = np.cumsum([scans for _, scans in entries])
    is_fix = [message.topic.name == "/gnss/fix" for message, _ in entries]
    assert scans_before[is_fix][: len(fixes)] == pytest.approx(fixes.scan, abs=len(rows[0]) / 2)


def test_lines_of_different_radars_cannot_share_a_topic():
    with pytest.raises(RadarError, match="differ in sample_interval"):
        GprSurvey([LINE, dataclasses.replace(LINE, sample_interval=0.1)]).geometry()


def test_published_geometry_fills_in_only_what_was_left_unset():
    text = '{"channels": 2, "scan_spacing": 0.025, "output": "elsewhere"}'
    settings = MosaickerNodeSettings(scan_spacing=0.03).with_geometry(text)
    values = settings.values()
    assert (values["channels"], values["scan_spacing"], values["output"]) == (2, 0.03, "gpr_mosaic")
    with pytest.raises(RadarError, match="JSON"):
        settings.with_geometry("22 channels")


def test_the_simulated_vehicle_can_carry_both_radars():
    playback = open_playback(Path("simulator"), "", Codec(), simulate_gpr=True)
    messages = [message for message, _ in islice(playback.entries(), 60)]
    assert (np.diff([message.time for message in messages]) >= 0).all()
    names = {message.topic.name for message in messages}
    assert {"/radar/polar", "/gpr/scan", "/gpr/geometry", "/gnss/fix"} <= names
    assert names - {"/radar/polar"} == {topic.name for topic in playback.side_topics}
