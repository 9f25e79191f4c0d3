"""Writes a bag, whole or not at all. The output's name picks the kind."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Final

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output, check_output
from radar_despeckle.formats.bags.codec import Codec, Message, Topic, standard_types

_PORTABLE_VERSION: Final = 8  # from 9 on, QoS is stored in a form that Humble cannot parse
_SINGLE_FILES = (".mcap", ".db3")
_FOREVER = QosTime(9223372036, 854775807)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _FOREVER,
    _FOREVER,
    QosLiveliness.AUTOMATIC,
    _FOREVER,
    avoid_ros_namespace_conventions=False,
)


def codec_for(output: Path) -> Codec:
    return Codec(ros1=output.suffix.lower() == ".bag")


def check_bag_output(output: Path, inputs: list[Path], overwrite: bool) -> None:
    if (suffix := output.suffix.lower()) in _SINGLE_FILES and output.suffix != suffix:
        raise RadarError(f"nothing would open {output}: write {suffix} in small letters")
    check_output(output, inputs, overwrite)
    if any(path.is_dir() and output.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise RadarError(f"{output} lies inside the input")
    if output.is_dir():
        parts = ("metadata.yaml", "*.db3*", "*.mcap*")
        if not all(any(map(path.match, parts)) for path in output.iterdir()):
            raise RadarError(f"{output} holds more than a bag, so it is not replaced")


def write_bag(output: Path, messages: Iterable[Message], stage_in: Path | None = None) -> None:
    """A ROS 1 `.bag`, an `.mcap` or `.db3` file, or else a ROS 2 bag folder in sqlite3."""
    suffix = output.suffix.lower()
    with atomic_output(output, stage_in) as draft:
        ros1, single_file = suffix == ".bag", suffix in _SINGLE_FILES
        folder = draft.with_name("bag") if single_file else draft
        storage = rosbag2.StoragePlugin["MCAP" if suffix == ".mcap" else "SQLITE3"]
        writer: Any = (
            rosbag1.Writer(draft)
            if ros1
            else rosbag2.Writer(folder, version=_PORTABLE_VERSION, storage_plugin=storage)
        )
        connect = _connect_ros1 if ros1 else _connect_ros2
        connections: dict[Topic, Connection] = {}
        with writer:
            for topic, time, data in messages:
                if topic not in connections:
                    connections[topic] = connect(writer, topic)
                writer.write(connections[topic], time, data)
            if not connections:
                raise RadarError("there is nothing to write")
        if single_file:
            (folder / f"bag{suffix}").rename(draft)


def _connect_ros1(writer: rosbag1.Writer, topic: Topic) -> Connection:
    return writer.add_connection(
        topic.name,
        topic.type,
        typestore=standard_types(True),
        msgdef=topic.definition if topic.digest else None,
        md5sum=topic.digest or None,
        latching=int(topic.latched),
    )


def _connect_ros2(writer: rosbag2.Writer, topic: Topic) -> Connection:
    types = standard_types(False)
    if not topic.digest and (topic.definition or topic.type not in types.fielddefs):
        # Humble's bags have no type hashes, and in sqlite3 no definitions: the bytes still copy.
        types = get_typestore(Stores.EMPTY)
        types.register(get_types_from_msg(topic.definition, topic.type))
    return writer.add_connection(
        topic.name,
        topic.type,
        typestore=types,
        msgdef=topic.definition if topic.digest else None,
        rihs01=topic.digest or None,
        offered_qos_profiles=topic.qos or [_LATCHED] * topic.latched,
    )
