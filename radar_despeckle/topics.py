"""The topics and frames that the nodes use, and that our bags hold. Topics are relative."""

import re

from radar_despeckle.errors import RadarError

POLAR = "radar/polar"
CARTESIAN = "radar/cartesian"
DESPECKLED_POLAR = "radar/despeckled/polar"
DESPECKLED_CARTESIAN = "radar/despeckled/cartesian"
EDGES_POLAR = "radar/edges/polar"
EDGES_CARTESIAN = "radar/edges/cartesian"
FUSED_POLAR = "radar/fused/polar"
FUSED_CARTESIAN = "radar/fused/cartesian"
VIEW = "radar/view"
DESPECKLED_VIEW = "radar/despeckled/view"
FUSED_VIEW = "radar/fused/view"
DETECTIONS = "radar/detections"
SCAN = "radar/scan"
ODOMETRY = "radar/odometry"
MAP = "radar/map"
TF = "/tf"

GPR_SCAN = "gpr/scan"
GPR_GEOMETRY = "gpr/geometry"  # in a bag, the parameters that describe the radar, as JSON
GPR_MOSAIC = "gpr/mosaic"
GPR_MAP = "gpr/map"
GPR_CRACKS = "gpr/cracks"
GPR_OUTPUTS = (GPR_MOSAIC, GPR_MAP, GPR_CRACKS)
GPR_FRAME = "gpr"

SENSOR = "radar/sensor"  # in a bag, the name of the sensor that made the scans
FIX = "gnss/fix"
IMU = "imu/data"
TWIST = "vehicle/twist"

VEHICLE_FRAME, RADAR_FRAME, GNSS_FRAME, IMU_FRAME = "base_link", "radar", "gnss", "imu"


def namespace_prefix(namespace: str) -> str:
    """What to put before a relative topic to move it into `namespace`."""
    parts = [part for part in namespace.split("/") if part]
    if not all(re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", part) for part in parts):
        raise RadarError(f"'{namespace}' is not a valid ROS namespace")
    return "".join(f"{part}/" for part in parts)
