"""A recording to the vehicle's trajectory, by the radar's odometry."""

from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.navtech.output_files import write_trajectory
from radar_despeckle.formats.navtech.recording import stamp_of
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.pipelines.enhance.batch import Batch, progress
from radar_despeckle.pipelines.outputs import OUTPUTS


def track(batch: Batch, output: Path) -> list[Estimate]:
    """Write a TUM row for each scan that can be used, and return their estimates."""
    odometry, rows = OUTPUTS["odometry"], []
    enhancer = batch.enhancer([odometry])
    tracked = batch.map(
        enhancer,
        lambda frame, results: (stamp_of(frame), odometry.of(results(frame)).estimate),
        progress(batch.recording),
    )
    for frame, row in tracked:
        with batch.recording.skipping_failure(frame.name):
            rows.append(row.result())
    if not any(estimate.tracking for _, estimate in rows):
        raise RadarError(f"no scan of {batch.recording.path} could be matched to an earlier one")
    write_trajectory(output, [(stamp, estimate.pose) for stamp, estimate in rows])
    return [estimate for _, estimate in rows]
