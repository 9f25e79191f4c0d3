"""The parameters of the scanning-radar nodes. Reading them needs neither ROS nor torch."""

from pydantic import Field

from radar_despeckle import topics
from radar_despeckle.navtech.settings import (
    CartesianSettings,
    FrameSettings,
    MountSettings,
    NetworkSettings,
    ScanSettings,
    SensorSettings,
)
from radar_despeckle.settings import Settings, parameters_of


class StreamSettings(Settings):
    scan_topic: str = Field(default=topics.POLAR, description="The raw polar scans.")
    motion_topic: str = Field(
        default="",
        description="Odometry or a twist, to deskew by, such as radar/odometry. Empty is off.",
    )
    queue_size: int = Field(
        default=1,
        ge=1,
        le=1000,
        description="Scans that may wait; beyond it the oldest is dropped.",
    )
    stale_after: float = Field(
        default=2.0, gt=0, description="Seconds of silence that turn the diagnostic stale."
    )
    threads: int = Field(
        default=1, ge=1, le=256, description="CPU threads, for all the nodes in a process."
    )


class ScanNodeSettings(Settings):
    """Each node declares the part that its stages use."""

    odometry_tf: bool = Field(
        default=False, description="Also publish the transform from odom_frame to base_frame."
    )
    odometry_topic: str = Field(
        default=topics.ODOMETRY, description="The odometry, or a twist, to fuse and map by."
    )
    stream: StreamSettings = StreamSettings()
    scan: ScanSettings = ScanSettings()


class PlayerSettings(Settings):
    source: str = Field(
        default="simulator",
        description="A data set, folder of scans, GPR survey or bag; simulator or gpr_simulator.",
    )
    rate: float = Field(
        default=1.0, ge=0.01, le=100, description="Speed, as a multiple of real time."
    )
    loop: bool = Field(default=False, description="Start again at the end.")
    scan_topic: str = Field(
        default=topics.POLAR, description="Where to publish scans; also picks among a bag's images."
    )
    fix_topic: str = Field(default=topics.FIX, description="Where to publish GNSS fixes.")
    simulate_gpr: bool = Field(default=False, description="The simulator's vehicle has a GPR too.")
    publish_clock: bool = Field(default=True, description="Publish the recording's time on /clock.")
    wait_for_nodes: int = Field(
        default=1, ge=0, description="Start once this many nodes take the scans, or after 30 s."
    )


# Set once for all nodes, under /**, so a node that has no use for one does not complain.
SHARED_PARAMETERS = {
    *parameters_of(
        StreamSettings, SensorSettings, MountSettings, NetworkSettings, CartesianSettings
    ),
    *FrameSettings.parameters(),
    "footprint",
    "fused",
    "odometry_tf",
    "odometry_topic",
    "fix_topic",
}
