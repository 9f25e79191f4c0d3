"""The scan chain's results as serialised messages, for a bag to store or a node to publish."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from radar_despeckle.formats.bags.codec import Codec, Message, Topic, about_z
from radar_despeckle.formats.bags.message_fields import (
    CLOUD,
    IMAGE,
    POINT_FIELDS,
    cloud_fields,
    image_fields,
)
from radar_despeckle.navtech.geometry.cartesian import Grid
from radar_despeckle.navtech.occupancy.occupancy_map import Occupancy
from radar_despeckle.navtech.odometry.estimate import Estimate
from radar_despeckle.navtech.stages.free_space import Ranges

COMPRESSED, LASER_SCAN = "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/LaserScan"
ODOMETRY, TRANSFORMS = "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage"
OCCUPANCY_GRID, METADATA = "nav_msgs/msg/OccupancyGrid", "nav_msgs/msg/MapMetaData"
LATCHED = OCCUPANCY_GRID, METADATA
_PLANAR = np.ix_([0, 1, 5], [0, 1, 5])  # x, y and yaw, of a covariance's six axes
_UNMEASURED = 1e6  # the variance of the other three


class VehicleOdometry(NamedTuple):
    odom_frame: str
    base_frame: str
    estimate: Estimate  # of the base frame


class FramedMap(NamedTuple):
    frame: str
    occupancy: Occupancy


class ResultCodec(Codec):
    def encode(self, kind: str, topic: str, stamp: int, frame_id: str, value: Any) -> Message:
        """`value` as a message of the type `kind`. `frame_id` is the radar's."""
        encoder: Any = {
            IMAGE: self.image,
            COMPRESSED: self._compressed,
            METADATA: self._metadata,
            CLOUD: self._cloud,
            LASER_SCAN: self._laser_scan,
            ODOMETRY: self._odometry,
            TRANSFORMS: self._transform,
            OCCUPANCY_GRID: self._map,
        }[kind]
        return encoder(topic.lstrip("/"), stamp, frame_id, value)

    def _compressed(self, topic: str, stamp: int, frame_id: str, image: np.ndarray) -> Message:
        """As image_transport has it. Only a colour view is for the eye alone, and may be lossy."""
        kind = "jpeg" if image.ndim == 3 else "tiff" if image.dtype.kind == "f" else "png"
        encoding = image_fields(image)[0]["encoding"]
        name = f"{encoding}; {kind} compressed {encoding if image.ndim == 3 else ''}"
        data = cv2.imencode(f".{kind}", image)[1].ravel()
        return self._stamped(topic, COMPRESSED, stamp, frame_id, format=name, data=data)

    def _metadata(self, topic: str, stamp: int, _: str, grid: Grid) -> Message:
        """The origin is the image's top left corner, with x along a row and y down a column."""
        half, root = grid.size * grid.resolution / 2, math.sqrt(0.5)
        origin = self._pose((half, half, 0), (root, -root, 0, 0))
        fields = self._grid_fields(stamp, grid.resolution, (grid.size, grid.size), origin)
        return self._message(Topic(f"/{topic}", METADATA, latched=True), stamp, **fields)

    def _cloud(self, topic: str, stamp: int, frame_id: str, points: np.ndarray) -> Message:
        fields, data = cloud_fields(points)
        layout = [self._new("sensor_msgs/msg/PointField", **each) for each in POINT_FIELDS]
        return self._stamped(topic, CLOUD, stamp, frame_id, fields=layout, data=data, **fields)

    def _laser_scan(self, topic: str, stamp: int, frame_id: str, scan: Ranges) -> Message:
        last = scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment
        fields = {**scan._asdict(), "angle_max": last, "time_increment": 0.0}
        return self._stamped(topic, LASER_SCAN, stamp, frame_id, **fields)

    def _odometry(self, topic: str, stamp: int, _: str, odometry: VehicleOdometry) -> Message:
        (x, y, yaw), velocity, of_pose, of_twist, *_rest = odometry.estimate
        pose = self._pose((x, y, 0), about_z(yaw))
        twist = self._twist(*velocity)
        return self._stamped(
            topic,
            ODOMETRY,
            stamp,
            odometry.odom_frame,
            child_frame_id=odometry.base_frame,
            pose=self._new("geometry_msgs/msg/PoseWithCovariance", pose, _six_axes(of_pose)),
            twist=self._new("geometry_msgs/msg/TwistWithCovariance", twist, _six_axes(of_twist)),
        )

    def _transform(self, topic: str, stamp: int, _: str, odometry: VehicleOdometry) -> Message:
        x, y, yaw = odometry.estimate.pose
        frames = odometry.odom_frame, odometry.base_frame
        return self.transform(
            Topic(f"/{topic}", TRANSFORMS), stamp, *frames, (x, y, 0), about_z(yaw)
        )

    def _map(self, topic: str, stamp: int, _: str, framed: FramedMap) -> Message:
        cells, resolution, x, y = framed.occupancy
        fields = self._grid_fields(stamp, resolution, cells.shape, self._pose((x, y, 0)))
        return self._message(
            Topic(f"/{topic}", OCCUPANCY_GRID, latched=True),
            stamp,
            header=self._header(stamp, framed.frame),
            info=self._new(METADATA, **fields),
            data=cells.ravel(),
        )

    def _grid_fields(
        self, stamp: int, resolution: float, shape: tuple[int, ...], origin: Any
    ) -> dict[str, Any]:
        size = {"height": shape[0], "width": shape[1], "resolution": resolution}
        return {"map_load_time": self._header(stamp, "").stamp, "origin": origin, **size}

    def _pose(self, place: tuple[float, ...], rotation: tuple[float, ...] | None = None) -> Any:
        point = self._new("geometry_msgs/msg/Point", *place)
        return self._new("geometry_msgs/msg/Pose", point, self._quaternion(rotation))


def _six_axes(planar: np.ndarray) -> np.ndarray:
    covariance = np.eye(6) * _UNMEASURED
    covariance[_PLANAR] = planar
    return covariance.ravel()
