"""The files that describe a whole run: its trajectory, its map and its images' scale."""

from collections.abc import Sequence
from pathlib import Path

from radar_despeckle.formats.navtech import map_server
from radar_despeckle.formats.navtech.output_files import write_grids, write_trajectory
from radar_despeckle.formats.navtech.recording import Frame, stamp_of
from radar_despeckle.navtech.geometry.cartesian import Grid
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.pipelines.enhance.enhancer import Enhancer
from radar_despeckle.pipelines.outputs import OUTPUTS, Output
from radar_despeckle.pipelines.scan import ScanResults

WHOLE_DRIVE = "odometry", "tf", "map"  # outputs that have no file for each scan
_TRAJECTORY = "odometry.txt"


class DriveFiles:
    def __init__(self, outputs: Sequence[Output] = (), polar: bool = True) -> None:
        self.outputs = [output for output in outputs if output.name in WHOLE_DRIVE]
        self._scales = [f"{o.name}.yaml" for o in outputs if o.is_cartesian and polar]
        self._has_map = OUTPUTS["map"] in outputs
        self._has_trajectory = any(output.part == "estimate" for output in outputs)
        self.names = [*self._scales]
        if self._has_trajectory:
            self.names.append(_TRAJECTORY)
        if self._has_map:
            self.names += [f"map/{map_server.PICTURE}", f"map/{map_server.DESCRIPTION}"]
        self._grids: dict[str, Grid] = {}
        self._poses: dict[str, tuple[int, Pose]] = {}

    def prepare(self, enhancer: Enhancer) -> None:
        if self._has_map:
            enhancer.pipeline.keep_whole_map()

    def note(self, frame: Frame, results: ScanResults) -> None:
        if self._scales:
            self._grids[frame.name] = results.grid
        if self._has_trajectory:
            self._poses[frame.name] = stamp_of(frame), OUTPUTS["odometry"].of(results).estimate.pose

    def write(self, folder: Path, order: list[str], enhancer: Enhancer, stage_in: Path) -> None:
        """`order` has the scans' names. Where no scan could be used, there is no file."""
        for name in self._scales if self._grids else ():
            write_grids(
                folder / name, {n: self._grids[n] for n in order if n in self._grids}, stage_in
            )
        if self._poses:
            poses = [self._poses[name] for name in order if name in self._poses]
            write_trajectory(folder / _TRAJECTORY, poses, stage_in)
        if self._has_map:
            map_server.write_map(folder / "map", enhancer.pipeline.map.whole(), stage_in)
