"""A recording to a bag that holds its own topics and ours."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.codec import Message
from radar_despeckle.formats.bags.result_codec import METADATA, ResultCodec
from radar_despeckle.formats.bags.stream import Entry, message_stream, side_topics
from radar_despeckle.formats.bags.writer import claim_bag, codec_for, main_file, write_bag
from radar_despeckle.formats.navtech.recording import Frame, stamp_of
from radar_despeckle.navtech.geometry.cartesian import Grid
from radar_despeckle.pipelines.enhance.batch import Batch, progress
from radar_despeckle.pipelines.enhance.enhancer import ResultsOf
from radar_despeckle.pipelines.outputs import METADATA_SUFFIX, all_or_none

_STRETCH_BYTES = 2**24
_USUAL = "raw_cartesian,polar,cartesian,edges_polar,edges"


class _Stretch(NamedTuple):
    """A run of the recording's messages, and the scan that it ends in, if it does."""

    messages: list[Message]
    frame: Frame | None

    def pixels(self) -> int:
        return self.frame.pixels() if self.frame else 0


def enhance_to_bag(batch: Batch, namespace: str = "") -> None:
    """Our topics go below `namespace`. A scan that cannot be processed is still copied."""
    with claim_bag(batch.output, batch.recording.files()):
        _enhance(batch, namespace)


def _enhance(batch: Batch, namespace: str) -> None:
    recording, codec = batch.recording, ResultCodec(codec_for(batch.output).ros1)
    journal = batch.journal("bag", inside=False)
    batch.check_unoccupied(journal, main_file(batch.output))
    prefix = topics.namespace_prefix(namespace)
    polar = batch.settings.radar.sensor != "image"
    outputs = batch.chosen(f"{_USUAL},detections" if polar else _USUAL)
    names = {o: o.topic if o.topic == topics.TF else f"/{prefix}{o.topic}" for o in outputs}
    ours = set(names.values()) - {topics.TF}
    if taken := sorted(ours & {topic.name for topic in side_topics(recording, codec)}):
        raise RadarError(f"{recording.path} already has {taken[0]}: pass --namespace for ours")
    enhancer = batch.start(journal, outputs)

    scales = [names[o] + METADATA_SUFFIX for o in outputs if o.is_cartesian and polar]

    def process(stretch: _Stretch, results_of: ResultsOf) -> tuple[Iterator[Any], Grid | None]:
        if stretch.frame is None:
            return iter(()), None
        results = results_of(stretch.frame)
        return all_or_none(outputs, results), results.grid if scales else None

    def encoded(frame: Frame, values: Iterator[Any], new_grid: Grid | None) -> Iterator[Message]:
        stamp = stamp_of(frame)
        if new_grid:
            yield from (codec.encode(METADATA, topic, stamp, "", new_grid) for topic in scales)
        for output in outputs:
            yield codec.encode(output.kind, names[output], stamp, frame.frame_id, next(values))
        next(values, None)  # so that it lets go of the scan before the next is read

    def messages() -> Iterator[Message]:
        stretches = _up_to_each_scan(message_stream(recording, codec, batch.settings))
        latched = None
        with progress(recording) as bar:
            for (originals, frame), results in batch.map(enhancer, process, stretches, journal):
                yield from originals
                if frame:
                    time = originals[-1].time
                    originals.clear()
                    with recording.skipping_failure(frame.name):
                        values, grid = results.result()
                        made = encoded(frame, values, grid if grid != latched else None)
                        yield from (message._replace(time=time) for message in made)
                        latched = grid
                    bar.update()

    write_bag(batch.output, messages(), journal.folder)
    batch.finish(journal, keep_after_failures=False)


def _up_to_each_scan(entries: Iterator[Entry]) -> Iterator[_Stretch]:
    """Runs of messages that end in a scan, or sooner if they grow large."""
    stretch, size = [], 0
    for message, frame in entries:
        stretch.append(message)
        size += len(message.data)
        if frame or size > _STRETCH_BYTES:
            yield _Stretch(stretch, frame)
            stretch, size = [], 0
    yield _Stretch(stretch, None)
