"""What the player publishes for a source, be it a scanning radar's, a GPR's or both."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from radar_despeckle import topics
from radar_despeckle.formats.bags.codec import IMAGE, Codec, Message, Topic
from radar_despeckle.formats.bags.gpr_survey import GprSurvey, is_gpr_bag, open_gpr_survey
from radar_despeckle.formats.bags.stream import (
    Entry,
    message_stream,
    side_topics,
    within_radar_span,
)
from radar_despeckle.formats.navigation import NavSatFix
from radar_despeckle.formats.navtech.recording import Recording, stamp_of
from radar_despeckle.formats.navtech.simulated_drive import SimulatedDrive
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.gpr.extra import require_gpr_extra

Entries = Iterator[tuple[Message, object]]  # the second is true for the main topic's messages
_RTK_COVARIANCE = (4e-4, 0, 0, 0, 4e-4, 0, 0, 0, 16e-4)


class Playback(NamedTuple):
    description: str
    gpr_only: bool
    side_topics: set[Topic]
    entries: Callable[[], Entries]
    raise_failures: Callable[[], None] = lambda: None


def open_playback(source: Path, scan_topic: str, codec: Codec, simulate_gpr: bool) -> Playback:
    """With `simulate_gpr`, the simulated vehicle carries a GPR array too."""
    if survey := open_gpr_survey(source):
        survey.geometry()  # refuses lines that cannot share a topic
        sides = {t for t in survey.topics(codec) if t.name != f"/{topics.GPR_SCAN}"}
        return Playback(
            f"{len(survey)} GPR scans of {source}", True, sides, lambda: survey.messages(codec)
        )
    recording = open_recording(source, scan_topic)
    if simulate_gpr and isinstance(recording, SimulatedDrive):
        return _SurveyVehicle().playback(codec)
    gpr_only = is_gpr_bag(recording)
    stream = message_stream if gpr_only else within_radar_span
    return Playback(
        f"{len(recording)} {'GPR messages' if gpr_only else 'scans'} of {recording.path}",
        gpr_only,
        side_topics(recording, codec),
        lambda: _scans_as_images(stream(recording, codec), recording, codec),
        recording.raise_failures,
    )


def _scans_as_images(entries: Iterator[Entry], recording: Recording, codec: Codec) -> Entries:
    """A driver's own type need not be installed where its bag is played."""
    for message, frame in entries:
        if frame is None or message.topic.type == IMAGE:
            yield message, frame
            continue
        with recording.skipping_failure(frame.name):
            image = codec.image(topics.POLAR, stamp_of(frame), frame.frame_id, frame.read())
            yield image._replace(time=message.time), frame


class _SurveyVehicle(SimulatedDrive):
    """The simulated drive, with RTK and an array over a simulated road."""

    def fixes(self) -> Iterator[NavSatFix]:
        return (fix._replace(covariance=_RTK_COVARIANCE) for fix in super().fixes())

    def playback(self, codec: Codec) -> Playback:
        require_gpr_extra()
        from radar_despeckle.gpr.simulator import Drive, random_road, record

        first, *_, last = map(stamp_of, self.frames())
        seconds, speed = (last - first) / 1e9, self._drive.speed
        road = random_road(seconds * speed, width=2.0, bend_radius=speed / self._drive.yaw_rate)
        line = record(road, Drive(((0, 0), (seconds, road.length)))).line
        # The vehicle's own fixes place the scans, so these need only their rate.
        survey = GprSurvey([replace(line, fixes=None, scan_rate=line.scans / seconds)], first)

        def entries() -> Entries:
            below = ((message, False) for message, _ in survey.messages(codec))
            return heapq.merge(within_radar_span(self, codec), below, key=lambda e: e[0].time)

        sides = side_topics(self, codec) | survey.topics(codec)
        return Playback(f"{len(self)} scans of {self.path}, with GPR", False, sides, entries)
