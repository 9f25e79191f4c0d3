"""Every output of the scan chain. The nodes, `enhance` and the player take theirs from here."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.message_fields import CLOUD, IMAGE
from radar_despeckle.formats.bags.result_codec import (
    LASER_SCAN,
    OCCUPANCY_GRID,
    ODOMETRY,
    TRANSFORMS,
    FramedMap,
    VehicleOdometry,
)
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.pipelines.scan import ScanResults

_MOST_PIXELS_HELD = 2**23


class Output(NamedTuple):
    name: str  # in `enhance --outputs`, and its folder
    topic: str
    kind: str  # of message
    node: str
    part: str  # the attribute of `ScanResults` that it is made from
    make: Callable[[ScanResults, Any], Any] = lambda _, part: part

    def of(self, results: ScanResults) -> Any:
        return self.make(results, getattr(results, self.part))

    @property
    def is_cartesian(self) -> bool:
        return self.make in (_CARTESIAN, _VIEW)


def all_or_none(outputs: Collection[Output], results: ScanResults) -> Iterator[Any]:
    """The outputs' values. If any cannot be made, this raises before it gives the first."""
    if results.raw.counts.size <= _MOST_PIXELS_HELD:
        return iter([output.of(results) for output in outputs])
    # Each image may take 256 MB, so it is made when it is asked for. What can fail is done now.
    parts = [(output, getattr(results, output.part)) for output in outputs]
    if results.raw.polar and any(output.is_cartesian for output in outputs):
        _ = results.grid, results.twist
    return (output.make(results, part) for output, part in parts)


def _polar(_: ScanResults, scan: Any) -> Any:
    return scan.image()


def _of_vehicle(results: ScanResults, estimate: Any) -> VehicleOdometry:
    frames, mount = results.settings.frames, Pose.of_mount(results.settings.mount)
    return VehicleOdometry(results.odom_frame, frames.base_frame, estimate.of_vehicle(mount))


def _framed(results: ScanResults, occupancy: Any) -> FramedMap:
    return FramedMap(results.odom_frame, occupancy)


_CARTESIAN, _VIEW = ScanResults.cartesian, ScanResults.view
_TABLE: list[tuple[Any, ...]] = [
    ("raw_cartesian", topics.CARTESIAN, IMAGE, "navtech_converter", "raw", _CARTESIAN),
    ("polar", topics.DESPECKLED_POLAR, IMAGE, "despeckler", "despeckled_scan", _polar),
    ("cartesian", topics.DESPECKLED_CARTESIAN, IMAGE, "despeckler", "despeckled_scan", _CARTESIAN),
    ("edges_polar", topics.EDGES_POLAR, IMAGE, "edge_mapper", "edge_scan", _polar),
    ("edges", topics.EDGES_CARTESIAN, IMAGE, "edge_mapper", "edge_scan", _CARTESIAN),
    ("detections", topics.DETECTIONS, CLOUD, "detector", "detections"),
    ("scan", topics.SCAN, LASER_SCAN, "detector", "free_space"),
    ("odometry", topics.ODOMETRY, ODOMETRY, "odometry", "estimate", _of_vehicle),
    ("tf", topics.TF, TRANSFORMS, "odometry", "estimate", _of_vehicle),
    ("fused_polar", topics.FUSED_POLAR, IMAGE, "fuser", "fused_scan", _polar),
    ("fused_cartesian", topics.FUSED_CARTESIAN, IMAGE, "fuser", "fused_scan", _CARTESIAN),
    ("map", topics.MAP, OCCUPANCY_GRID, "fuser", "occupancy", _framed),
    ("raw_view", topics.VIEW, IMAGE, "navtech_converter", "raw", _VIEW),
    ("view", topics.DESPECKLED_VIEW, IMAGE, "despeckler", "despeckled_scan", _VIEW),
    ("fused_view", topics.FUSED_VIEW, IMAGE, "fuser", "fused_scan", _VIEW),
]
OUTPUTS = {row[0]: Output(*row) for row in _TABLE}
# Each image also comes compressed, and each Cartesian one has metadata, on these topics below it.
COMPRESSED_SUFFIX, METADATA_SUFFIX = "/compressed", "/metadata"
TOPICS = tuple(
    output.topic + suffix
    for suffix in ("", COMPRESSED_SUFFIX, METADATA_SUFFIX)
    for output in OUTPUTS.values()
    if output.topic != topics.TF  # which others publish on too
)


def outputs_named(names: str) -> list[Output]:
    """From names with commas between them, or `all`, in the table's order."""
    chosen = {name.strip() for name in names.split(",")}
    if unknown := sorted(chosen - {*OUTPUTS, "all"}):
        raise RadarError(f"there is no output '{unknown[0]}': choose from {', '.join(OUTPUTS)}")
    return [output for name, output in OUTPUTS.items() if chosen & {name, "all"}]
