"""Between arrays and the fields of ROS messages, whether rclpy or rosbags holds them."""

import math
from typing import Any

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.sensors import spoke_metadata
from radar_despeckle.pixels import check_size

# Encoding: pixel type and channels. The first of each type is the one we write.
_ENCODINGS = {
    **dict.fromkeys(("mono8", "8UC1"), ("u1", 1)),
    **dict.fromkeys(("mono16", "16UC1"), ("u2", 1)),
    "16SC1": ("i2", 1),
    "32FC1": ("f4", 1),
    "64FC1": ("f8", 1),
    **dict.fromkeys(("bgr8", "rgb8", "8UC3"), ("u1", 3)),
    **dict.fromkeys(("rgba8", "bgra8", "8UC4"), ("u1", 4)),
}
IMAGE, CLOUD = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"
B_SCAN_TYPE = "navtech_msgs/msg/RadarBScanMsg"
MOTION_TYPES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/TwistStamped",
    "geometry_msgs/msg/TwistWithCovarianceStamped",
    "geometry_msgs/msg/Twist",
)
_LOST_VARIANCE = 100.0  # of a twist of zeros: 10 m/s, squared
_NO_FIX = -1  # sensor_msgs/NavSatStatus; -2 only says that the driver did not set it
_ERROR_OF_STATUS = {0: 3.0, 1: 1.0, 2: 0.02}  # metres: no augmentation, satellite, ground
_FLOAT32 = 7  # sensor_msgs/PointField
POINT_FIELDS = [
    {"name": name, "offset": 4 * index, "datatype": _FLOAT32, "count": 1}
    for index, name in enumerate(("x", "y", "z", "intensity"))
]


def header_stamp(header: Any) -> int:
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def time_fields(stamp: int) -> dict[str, int]:
    return dict(zip(("sec", "nanosec"), divmod(stamp, 10**9), strict=True))


def decode_image(message: Any) -> np.ndarray:
    """A sensor_msgs/Image as rows x columns, or x channels, in native byte order."""
    if message.encoding not in _ENCODINGS:
        raise RadarError(f"encoding {message.encoding!r} is not one of {', '.join(_ENCODINGS)}")
    height, width, step = message.height, message.width, message.step
    check_size(height, width)
    code, channels = _ENCODINGS[message.encoding]
    dtype = np.dtype(code).newbyteorder(">" if message.is_bigendian else "<")
    row_bytes = width * channels * dtype.itemsize
    if not height or not width:
        raise RadarError(f"the image is empty: {height} x {width}")
    if step < row_bytes:
        raise RadarError(f"step is {step}, but {width} {message.encoding} pixels take {row_bytes}")
    if len(message.data) != height * step:
        raise RadarError(
            f"data has {len(message.data)} bytes, but height x step is {height * step}"
        )
    rows = np.frombuffer(message.data, np.uint8).reshape(height, step)[:, :row_bytes]
    pixels = np.ascontiguousarray(rows).view(dtype).astype(code, copy=False)
    return pixels if channels == 1 else pixels.reshape(height, width, channels)


def decode_scan(message: Any) -> tuple[Any, np.ndarray]:
    """The header and array of a sensor_msgs/Image or a `B_SCAN_TYPE`.

    The latter's rows start as Oxford's do, with their time (in nanoseconds), angle and flag.
    """
    image = scan_image(message)
    cells = decode_image(image)
    if image is message:
        return image.header, cells
    times, encoder = np.asarray(message.timestamps), np.asarray(message.encoder_values)
    if not len(times) == len(encoder) == len(cells):
        raise RadarError(
            f"the scan has {len(cells)} rows, but {len(encoder)} encoder_values "
            f"and {len(times)} timestamps"
        )
    if cells.dtype == np.uint8 and cells.ndim == 2:
        rows = np.hstack([_row_starts(times, encoder), cells])
        if spoke_metadata.read_metadata(rows):
            return image.header, rows
    # As when the radar's clock was never set. The driver files each spoke in its angle's row.
    return image.header, cells


def scan_image(message: Any) -> Any:
    """The sensor_msgs/Image in a `B_SCAN_TYPE`, or the message if it is one itself."""
    return getattr(message, "b_scan_img", message)


def _row_starts(times: np.ndarray, encoder: np.ndarray) -> np.ndarray:
    records = np.zeros(len(times), spoke_metadata.RECORD)
    arrived = np.flatnonzero(times)  # a dropped spoke is left as zeros
    if len(arrived) > 1:
        # Encoders differ in size, but each has a whole number of steps a row.
        step = np.median(np.diff(encoder[arrived].astype(int)) / np.diff(arrived))
        turn = max(round(step), 1) * len(times)
        records["time"] = times
        records["encoder"] = np.rint(encoder % float(turn) * (spoke_metadata.ENCODER_STEPS / turn))
        records["flag"][arrived] = spoke_metadata.VALID
    return records[:, None].view(np.uint8)


def image_fields(image: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    """A grey or BGR image as the fields of sensor_msgs/Image, and its tightly packed data."""
    kind = image.dtype.str[1:], image.shape[2] if image.ndim == 3 else 1
    encoding = next((name for name, each in _ENCODINGS.items() if each == kind), None)
    if encoding is None or image.ndim not in (2, 3):
        raise RadarError(f"no ROS encoding holds {image.dtype} pixels of shape {image.shape}")
    height, width = image.shape[:2]
    step = width * kind[1] * image.itemsize
    fields = {"height": height, "width": width, "encoding": encoding, "step": step}
    return {**fields, "is_bigendian": 0}, _little_endian_bytes(image)


def cloud_fields(points: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    """float32 rows of `POINT_FIELDS` as the plain fields of sensor_msgs/PointCloud2, and data."""
    step = 4 * len(POINT_FIELDS)
    fields = {"height": 1, "width": len(points), "point_step": step, "row_step": step * len(points)}
    return {**fields, "is_bigendian": False, "is_dense": True}, _little_endian_bytes(points)


def decode_motion(message: Any) -> tuple[Twist | None, Pose | None]:
    """The planar twist in any of `MOTION_TYPES`, None if its variance says that the source is lost,
    and the pose if there is one."""
    pose = None
    if hasattr(message, "pose"):
        place, q = message.pose.pose.position, message.pose.pose.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
        pose = Pose(place.x, place.y, yaw)
    while hasattr(message, "twist"):
        unknown = hasattr(message, "covariance") and message.covariance[0] >= _LOST_VARIANCE
        if unknown and not any(_planar(message.twist)):
            return None, pose
        message = message.twist
    return _planar(message), pose


def _planar(twist: Any) -> Twist:
    return Twist(twist.linear.x, twist.linear.y, twist.angular.z)


def decode_fix(message: Any) -> tuple[float, float, float]:
    """A NavSatFix's latitude, NaN if there is no fix, its longitude, and its accuracy in metres."""
    variance = max(message.position_covariance[0], message.position_covariance[4])
    accuracy = _ERROR_OF_STATUS.get(message.status.status, math.nan)
    if message.position_covariance_type and variance > 0:
        accuracy = math.sqrt(variance)
    latitude = math.nan if message.status.status == _NO_FIX else message.latitude
    return latitude, message.longitude, accuracy


def _little_endian_bytes(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, values.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)
