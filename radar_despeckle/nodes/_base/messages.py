"""Arrays as rclpy messages."""

import importlib

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from radar_despeckle.formats.bags.message_fields import image_fields


def message_class(name: str) -> type:
    """The class of a type such as `sensor_msgs/msg/Imu`. Raises `LookupError` if not installed."""
    package, _, kind = name.partition("/msg/")
    try:
        return getattr(importlib.import_module(f"{package}.msg"), kind)
    except (ImportError, AttributeError) as error:
        raise LookupError(f"{name} is not installed") from error


def image_message(image: np.ndarray, header: Header) -> Image:
    fields, data = image_fields(image)
    message = Image(header=header, **fields)
    message.data.frombytes(data)  # assigning would check each byte in Python
    return message
