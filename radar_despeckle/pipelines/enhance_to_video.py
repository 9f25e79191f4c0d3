"""A recording to a video of raw, despeckled and edges side by side."""

from collections.abc import Iterator

import numpy as np

from radar_despeckle.formats.atomic import check_output
from radar_despeckle.formats.pictures import side_by_side, write_video
from radar_despeckle.pipelines.batch import Batch, progress
from radar_despeckle.pipelines.enhancer import Enhancer, Products


def enhance_to_video(batch: Batch) -> None:
    recording = batch.recording
    check_output(batch.output, recording.files(), batch.overwrite)
    journal = batch.journal("video", inside=False)
    enhancer = Enhancer(recording, batch.settings, edges=True)
    journal.begin()

    def pictures() -> Iterator[np.ndarray]:
        for frame in progress(recording):
            with recording.skipping_failure(frame.name):
                scan = Products(enhancer, frame, journal)
                raw, despeckled, edges = map(
                    scan.cartesian, (scan.raw, scan.despeckled, scan.edges)
                )
                yield side_by_side(
                    raw, despeckled, edges, enhancer.sensor.unpack(scan.raw).full_scale
                )

    write_video(batch.output, pictures(), 1 / batch.settings.scan_period, journal.folder)
    batch.finish(journal, keep_after_failures=False)
