"""Writes a bag, whole or not at all. The output's name picks the kind."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Final

import lz4.frame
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
from radar_despeckle.formats.atomic import (
    atomic_folder,
    atomic_output,
    check_output,
    claim_output,
    entries,
)
from radar_despeckle.formats.bags.codec import Codec, Message, Topic, standard_types
from radar_despeckle.formats.bags.parts import METADATA, URI_SYNTAX, listed_parts

_PORTABLE_VERSION: Final = 8  # from 9 on, QoS is stored in a form that Humble cannot parse
_SINGLE_FILES = ".mcap", ".db3"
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


def main_file(output: Path) -> Path:
    """The file that makes `output` a bag."""
    return output / METADATA if _is_folder(output) else output


@contextmanager
def claim_bag(output: Path, inputs: list[Path], overwrite: bool = True) -> Iterator[None]:
    """`claim_output` for a bag. A folder must be empty or an earlier bag."""
    if (suffix := output.suffix.lower()) in _SINGLE_FILES and output.suffix != suffix:
        raise RadarError(f"nothing would open {output}: write {suffix} in small letters")
    # rosbags hands SQLite the path as a URI, unescaped, and so would write to another file.
    if suffix not in (".bag", ".mcap") and (found := URI_SYNTAX.search(str(output.resolve()))):
        raise RadarError(
            f"a sqlite3 bag's path cannot hold '{found[0]}': rename {output}, or write an .mcap"
        )
    check_output(output, inputs, overwrite=True)
    if any(path.is_dir() and output.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise RadarError(f"{output} lies inside the input")
    with claim_output(output, folder=_is_folder(output)):
        if _is_folder(output) and not _recorded_parts(output) and (others := entries(output)):
            raise RadarError(
                f"{output} is not a bag, and holds {others[0].name}: name the bag itself, "
                f"such as {output / 'drive'}"
            )
        check_output(output, (), overwrite)
        yield


def write_bag(output: Path, messages: Iterable[Message], stage_in: Path | None = None) -> None:
    """A ROS 1 `.bag`, an `.mcap` or `.db3` file, or else a ROS 2 bag folder in sqlite3."""
    suffix = output.suffix.lower()
    try:
        if _is_folder(output):
            with atomic_folder(output, _recorded_parts(output)) as draft:
                draft.rmdir()  # rosbags makes it
                _write(_ros2_writer(draft, suffix), messages)
            return
        with atomic_output(output, stage_in) as draft:
            if suffix == ".bag":
                _write(_ros1_writer(draft), messages)
            else:
                _write(_ros2_writer(draft.with_name("bag"), suffix), messages)
                (draft.with_name("bag") / f"bag{suffix}").rename(draft)
    except sqlite3.OperationalError as error:
        raise RadarError(f"cannot write {output}: {error}") from None


def _is_folder(output: Path) -> bool:
    return output.suffix.lower() not in (".bag", *_SINGLE_FILES)


def _recorded_parts(folder: Path) -> list[str]:
    """The files that a bag's metadata lists, and itself."""
    if not (folder / METADATA).exists():
        return []
    if not (parts := listed_parts(folder)):
        raise RadarError(
            f"{folder / METADATA} does not list a bag's files, so {folder} is not replaced"
        )
    return [METADATA, *parts]


def _ros1_writer(path: Path) -> rosbag1.Writer:
    writer = rosbag1.Writer(path)
    writer.set_compression(writer.CompressionFormat.LZ4)
    # ROS 1's roslz4 reads only this form of frame, which is not the one that rosbags writes.
    writer.compressor = partial(
        lz4.frame.compress, block_linked=False, content_checksum=True, store_size=False
    )
    return writer


def _ros2_writer(folder: Path, suffix: str) -> rosbag2.Writer:
    storage = rosbag2.StoragePlugin["MCAP" if suffix == ".mcap" else "SQLITE3"]
    writer = rosbag2.Writer(folder, version=_PORTABLE_VERSION, storage_plugin=storage)
    if suffix == ".mcap":  # its own chunks, which any reader unpacks. sqlite3 has no such thing.
        writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    return writer


def _write(writer: Any, messages: Iterable[Message]) -> None:
    connect = _connect_ros1 if isinstance(writer, rosbag1.Writer) else _connect_ros2
    connections: dict[Topic, Connection] = {}
    with writer:
        for topic, time, data in messages:
            if topic not in connections:
                connections[topic] = connect(writer, topic)
            writer.write(connections[topic], time, data)
        if not connections:
            raise RadarError("there is nothing to write")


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
