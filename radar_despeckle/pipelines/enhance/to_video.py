"""A recording to a video of raw, despeckled and edges side by side."""

from collections.abc import Iterator

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.navtech.recording import Frame
from radar_despeckle.formats.pictures import side_by_side, write_video
from radar_despeckle.pipelines.enhance.batch import Batch, progress
from radar_despeckle.pipelines.enhance.enhancer import ResultsOf
from radar_despeckle.pipelines.outputs import OUTPUTS

_PANELS = {
    "raw": OUTPUTS["raw_cartesian"],
    "despeckled": OUTPUTS["cartesian"],
    "edges": OUTPUTS["edges"],
}


def enhance_to_video(batch: Batch) -> None:
    if batch.output.suffix.lower() != ".mp4":
        raise RadarError(f"a video's name ends in .mp4, and {batch.output} does not")
    with claim_output(batch.output, batch.recording.files()):
        _enhance(batch)


def _enhance(batch: Batch) -> None:
    recording, journal = batch.recording, batch.journal("video", inside=False)
    batch.check_unoccupied(journal, batch.output)
    enhancer = batch.start(journal, [*_PANELS.values()])

    def draw(frame: Frame, results_of: ResultsOf) -> np.ndarray:
        results = results_of(frame)
        images = {label: panel.of(results) for label, panel in _PANELS.items()}
        return side_by_side(images, results.raw.full_scale)

    def pictures() -> Iterator[np.ndarray]:
        for frame, picture in batch.map(enhancer, draw, progress(recording), journal):
            with recording.skipping_failure(frame.name):
                yield picture.result()

    write_video(batch.output, pictures(), 1 / batch.settings.radar.scan_period, journal.folder)
    batch.finish(journal, keep_after_failures=False)
