"""A recording to a bag that holds its own topics and ours."""

from collections.abc import Iterator

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.codec import Message
from radar_despeckle.formats.bags.message_fields import IMAGE
from radar_despeckle.formats.bags.stream import Entry, message_stream, side_topics
from radar_despeckle.formats.bags.writer import claim_bag, codec_for, main_file, write_bag
from radar_despeckle.formats.navtech.recording import Frame, stamp_of
from radar_despeckle.pipelines.enhance.batch import Batch, progress
from radar_despeckle.pipelines.outputs import OUTPUTS

_Stretch = tuple[list[Message], Frame | None]
_STRETCH_BYTES = 2**24


def enhance_to_bag(batch: Batch, namespace: str = "") -> None:
    """Our topics go below `namespace`. A scan that cannot be processed is still copied."""
    with claim_bag(batch.output, batch.recording.files()):
        _enhance(batch, namespace)


def _enhance(batch: Batch, namespace: str) -> None:
    recording, codec = batch.recording, codec_for(batch.output)
    journal = batch.journal("bag", inside=False)
    batch.check_unoccupied(journal, main_file(batch.output))
    prefix = topics.namespace_prefix(namespace)
    polar = batch.settings.radar.sensor != "image"
    outputs = batch.chosen(",".join(n for n, o in OUTPUTS.items() if polar or o.kind == IMAGE))
    ours = {f"/{prefix}{output.topic}" for output in outputs}
    if taken := sorted(ours & {topic.name for topic in side_topics(recording, codec)}):
        raise RadarError(f"{recording.path} already has {taken[0]}: pass --namespace for ours")
    enhancer = batch.start(journal, outputs)

    def process(stretch: _Stretch) -> list[Message]:
        _, frame = stretch
        if frame is None:
            return []
        results, header = enhancer.results(frame, journal), (stamp_of(frame), frame.frame_id)
        return [codec.encode(o.kind, prefix + o.topic, *header, o.make(results)) for o in outputs]

    def messages() -> Iterator[Message]:
        stretches = _up_to_each_scan(message_stream(recording, codec, batch.settings.radar.sensor))
        with progress(recording) as bar:
            for (originals, frame), results in batch.map(process, stretches):
                yield from originals
                if frame:
                    with recording.skipping_failure(frame.name):
                        yield from (m._replace(time=originals[-1].time) for m in results.result())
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
            yield stretch, frame
            stretch, size = [], 0
    yield stretch, None
