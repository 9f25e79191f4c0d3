"""Any recording as a stream of serialised messages, for a bag to store or a player to publish."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from itertools import count, islice

from radar_despeckle import topics
from radar_despeckle.formats.bags.codec import Codec, Message, Topic
from radar_despeckle.formats.bags.reader import Bag
from radar_despeckle.formats.navtech.recording import Frame, Recording, stamp_of
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.settings import ScanSettings

Entry = tuple[Message, Frame | None]  # the frame, if the message is a scan
_LEAD = 250_000_000  # the turn that ends in the first scan


def message_stream(
    recording: Recording, codec: Codec, settings: ScanSettings | None = None
) -> Iterator[Entry]:
    """The recording in time order. With `settings` a data set begins with its mount and sensor."""
    if isinstance(recording, Bag):
        index = count()
        for message in recording.messages(codec):
            is_scan = message.topic.name == recording.scan_topic
            yield message, recording.frame(message, next(index), codec) if is_scan else None
        return
    streams = *_navigation(recording, codec), _scans(recording, codec)
    entries = heapq.merge(*streams, key=lambda entry: entry[0].time)
    for position, entry in enumerate(entries):
        if settings and position == 0:
            start = entry[0].time
            yield (
                codec.mount(start, settings.frames.base_frame, Pose.of_mount(settings.mount)),
                None,
            )
            yield codec.latched_text(topics.SENSOR, start, settings.radar.sensor), None
        yield entry


def _scans(recording: Recording, codec: Codec) -> Iterator[Entry]:
    for frame in recording.frames():
        with recording.skipping_failure(frame.name):
            image = frame.read()
            message = codec.image(topics.POLAR, stamp_of(frame), frame.frame_id, image)
            yield message, frame._replace(read=image.view)


def within_radar_span(recording: Recording, codec: Codec) -> Iterator[Entry]:
    """`message_stream`, from just before the first scan up to the last."""
    is_bag = isinstance(recording, Bag)
    end = math.inf if is_bag else max(frame.stamp or 0 for frame in recording.frames())
    latched: list[Message] = []
    recent: deque[Message] = deque()
    scans = 0
    for message, frame in message_stream(recording, codec):
        if message.time > end or scans == len(recording):
            return
        if not scans:
            while recent and recent[0].time < message.time - _LEAD:
                recent.popleft()
            if frame is None:
                (latched if message.topic.latched else recent).append(message)
                continue
            start = (recent[0] if recent else message).time
            yield from ((early._replace(time=start), None) for early in latched)
            yield from ((early, None) for early in recent)
        scans += frame is not None
        yield message, frame


def side_topics(recording: Recording, codec: Codec) -> set[Topic]:
    """The topics of `message_stream` other than the scans'."""
    if isinstance(recording, Bag):
        return {t for t in recording.topics_for(codec) if t.name != recording.scan_topic}
    return {m.topic for stream in _navigation(recording, codec) for m, _ in islice(stream, 1)}


def _navigation(recording: Recording, codec: Codec) -> list[Iterator[Entry]]:
    return [
        ((codec.velocity(velocity), None) for velocity in recording.velocities()),
        ((codec.fix(fix), None) for fix in recording.fixes()),
        ((codec.imu(imu), None) for imu in recording.imu()),
    ]
