"""Serialised ROS messages, made without ROS."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from rosbags.interfaces import Qos
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from radar_despeckle import topics
from radar_despeckle.formats.bags.message_fields import (
    B_SCAN_TYPE,
    IMAGE,
    image_fields,
    time_fields,
)
from radar_despeckle.formats.navigation import Imu, NavSatFix, Velocity
from radar_despeckle.navtech.odometry.estimate import Pose

STRING = "std_msgs/msg/String"
# Humble's sqlite3 bags do not hold the definitions of their types.
_B_SCAN_FIELDS = "sensor_msgs/Image b_scan_img\nuint16[] encoder_values\nuint64[] timestamps"


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    latched: bool = False
    # A topic copied from a bag keeps these. Empty ones come from the standard types.
    definition: str = field(default="", compare=False)
    digest: str = field(default="", compare=False)
    qos: Sequence[Qos] = field(default=(), compare=False)


class Message(NamedTuple):
    topic: Topic
    time: int
    data: bytes | memoryview


@cache
def standard_types(ros1: bool) -> Typestore:
    """Humble's, for ROS 2: the messages that we use are the same in later releases."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg(_B_SCAN_FIELDS, B_SCAN_TYPE))
    if ros1:  # rosbags' Noetic types lack it
        name = "tf2_msgs/msg/TFMessage"
        store.register({name: standard_types(False).fielddefs[name]})
    return store


def about_z(yaw: float) -> tuple[float, ...]:
    """As a quaternion."""
    return 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)


class Codec:
    """Makes `Message`s in ROS 1's serialisation, or in ROS 2's."""

    def __init__(self, ros1: bool = False) -> None:
        self.ros1 = ros1
        self.types = standard_types(ros1)

    def decode(self, message: Message) -> Any:
        deserialize = self.types.deserialize_ros1 if self.ros1 else self.types.deserialize_cdr
        return deserialize(message.data, message.topic.type)

    def image(self, topic: str, stamp: int, frame_id: str, image: np.ndarray) -> Message:
        fields, data = image_fields(image)
        return self._stamped(topic, IMAGE, stamp, frame_id, data=data, **fields)

    def fix(self, fix: NavSatFix) -> Message:
        latitude, longitude, altitude = fix.position
        covariance = np.zeros(9) if fix.covariance is None else np.array(fix.covariance, float)
        diagonal = np.count_nonzero(covariance) == np.count_nonzero(covariance[::4])
        return self._stamped(
            topics.FIX,
            "sensor_msgs/msg/NavSatFix",
            fix.stamp,
            topics.GNSS_FRAME,
            # Receivers write 0, 0 when they have no fix.
            status=self._new("sensor_msgs/msg/NavSatStatus", 0 if latitude or longitude else -1, 1),
            latitude=latitude,
            longitude=longitude,
            altitude=altitude,
            position_covariance=covariance,
            position_covariance_type=(2 if diagonal else 3) if covariance.any() else 0,
        )

    def imu(self, imu: Imu) -> Message:
        covariances = np.array(imu.covariances, float).reshape(3, 9)
        parts = imu.orientation, imu.angular_velocity, imu.acceleration
        covariances[[part is None for part in parts], 0] = -1  # the message's mark for "not given"
        return self._stamped(
            topics.IMU,
            "sensor_msgs/msg/Imu",
            imu.stamp,
            topics.IMU_FRAME,
            orientation=self._quaternion(imu.orientation),
            orientation_covariance=covariances[0],
            angular_velocity=self._vector(imu.angular_velocity),
            angular_velocity_covariance=covariances[1],
            linear_acceleration=self._vector(imu.acceleration),
            linear_acceleration_covariance=covariances[2],
        )

    def velocity(self, velocity: Velocity) -> Message:
        twist = self._twist(*(velocity.twist or (0, 0, 0)))
        kind = "geometry_msgs/msg/TwistStamped"
        return self._stamped(topics.TWIST, kind, velocity.stamp, topics.VEHICLE_FRAME, twist=twist)

    def transform(
        self,
        topic: Topic,
        stamp: int,
        parent: str,
        child: str,
        translation: Sequence[float] | None = None,
        rotation: Sequence[float] | None = None,
    ) -> Message:
        parts = self._vector(translation), self._quaternion(rotation)
        transform = self._new("geometry_msgs/msg/Transform", *parts)
        header = self._header(stamp, parent)
        stamped = self._new("geometry_msgs/msg/TransformStamped", header, child, transform)
        return self._message(topic, stamp, transforms=[stamped])

    def mount(self, stamp: int, base_frame: str, mount: Pose) -> Message:
        """The static transform to the radar."""
        topic = Topic("/tf_static", "tf2_msgs/msg/TFMessage", latched=True)
        place, rotation = (mount.x, mount.y, 0), about_z(mount.yaw)
        return self.transform(topic, stamp, base_frame, topics.RADAR_FRAME, place, rotation)

    def latched_text(self, topic: str, stamp: int, text: str) -> Message:
        return self._message(Topic(f"/{topic}", STRING, latched=True), stamp, data=text)

    def _new(self, kind: str, *values: Any, **fields: Any) -> Any:
        return self.types.types[kind](*values, **fields)

    def _twist(self, forward: float, left: float, yaw_rate: float) -> Any:
        linear, angular = self._vector((forward, left, 0)), self._vector((0, 0, yaw_rate))
        return self._new("geometry_msgs/msg/Twist", linear, angular)

    def _vector(self, values: Sequence[float] | None = None) -> Any:
        return self._new("geometry_msgs/msg/Vector3", *(values or (0, 0, 0)))

    def _quaternion(self, values: Sequence[float] | None = None) -> Any:
        return self._new("geometry_msgs/msg/Quaternion", *(values or (0, 0, 0, 1)))

    def _header(self, stamp: int, frame_id: str) -> Any:
        time = self._new("builtin_interfaces/msg/Time", **time_fields(stamp))
        sequence = {"seq": 0} if self.ros1 else {}
        return self._new("std_msgs/msg/Header", stamp=time, frame_id=frame_id, **sequence)

    def _stamped(self, topic: str, kind: str, stamp: int, frame_id: str, **fields: Any) -> Message:
        header = self._header(stamp, frame_id)
        return self._message(Topic(f"/{topic}", kind), stamp, header=header, **fields)

    def _message(self, topic: Topic, time: int, **fields: Any) -> Message:
        serialize = self.types.serialize_ros1 if self.ros1 else self.types.serialize_cdr
        return Message(topic, time, serialize(self._new(topic.type, **fields), topic.type))
