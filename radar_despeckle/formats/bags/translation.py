"""A bag's topics as the other generation of ROS has them."""

from collections.abc import Callable
from dataclasses import replace

from rosbags.convert.converter import STATIC_MSGTYPE_RENAMES, generate_message_converter
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.codec import Topic, standard_types

Convert = Callable[[bytes | memoryview], bytes | memoryview]


def translate(topic: Topic, to_ros1: bool) -> tuple[Topic, Convert]:
    """The topic for the other generation, and what converts its messages' bytes."""
    own = get_types_from_msg(topic.definition, topic.type) if topic.definition else {}
    source = _store({**standard_types(not to_ros1).fielddefs, **own})
    if topic.type not in source.fielddefs:
        raise RadarError(f"the bag does not define {topic.type}, so {topic.name} needs a ROS 2 bag")
    target = _store({**source.fielddefs, **standard_types(to_ros1).fielddefs})
    kind = STATIC_MSGTYPE_RENAMES.get(topic.type, topic.type)
    convert = generate_message_converter(
        source, target, topic.type, kind, {}, src_is2=to_ros1, dst_is2=not to_ros1
    )
    definition, md5 = target.generate_msgdef(kind, ros_version=1 if to_ros1 else 2)
    digest = md5 if to_ros1 else target.hash_rihs01(kind)
    return replace(topic, type=kind, definition=definition, digest=digest, qos=()), convert


def _store(definitions: dict) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(definitions)
    return store
