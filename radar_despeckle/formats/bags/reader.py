"""A ROS 1, sqlite3 or MCAP bag, as a recording."""

import shutil
import sys
import weakref
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NoReturn

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, ConnectionExtRosbag1, QosDurability

from radar_despeckle import topics
from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.bags.codec import STRING, Codec, Message, Topic
from radar_despeckle.formats.bags.message_fields import (
    B_SCAN_TYPE,
    IMAGE,
    MOTION_TYPES,
    decode_motion,
    decode_scan,
    header_stamp,
    scan_image,
)
from radar_despeckle.formats.bags.parts import URI_SYNTAX, ZSTD, bag_parts
from radar_despeckle.formats.bags.translation import Convert, translate
from radar_despeckle.formats.navigation import Velocity
from radar_despeckle.formats.navtech.recording import Frame, Recording
from radar_despeckle.pixels import as_grey

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # a ROS 2 message starts with a zero
_DRIVER_TOPICS = ("/b_scan_image", "/b_scan_image_data", "/Navtech/Polar", "/fft/image")


class _Unpacked:
    """A compressed file's contents, in the temporary folder for as long as this is held."""

    def __init__(self, packed: Path) -> None:
        self.path = Path(mkdtemp(), packed.stem)
        weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)
        with zstd.open(packed) as source, self.path.open("wb") as target:
            shutil.copyfileobj(source, target)


class Bag(Recording):
    def __init__(self, path: Path, scan_topic: str = "", motion_topic: str = "") -> None:
        super().__init__(path)
        self._parts = bag_parts(path)
        self._unpacked: dict[Path, _Unpacked] = {}  # the latest compressed part to be opened
        self._codec = Codec(
            ros1=self._parts[0].is_file() and self._parts[0].suffix.lower() == ".bag"
        )
        self._motion_topic = motion_topic
        connections = self._connections()
        self._topics = {_topic(connection) for connection in connections}
        images = self._named([IMAGE], (f"/{topics.POLAR}", *_DRIVER_TOPICS))
        usual = images or self._named([B_SCAN_TYPE])
        self.scan_topic = self._choose("scan", scan_topic, [IMAGE, B_SCAN_TYPE], usual)
        self._scans = sum(c.msgcount for c in connections if c.topic == self.scan_topic)
        if not self._scans:
            raise RadarError(f"{path} holds no message on {self.scan_topic}")
        self.sensor = self._stated_sensor()

    def __len__(self) -> int:
        return self._scans

    def choices(self) -> dict[str, str]:
        return {"scan_topic": self.scan_topic, "motion_topic": self._motion_topic}

    def frames(self) -> Iterator[Frame]:
        for index, message in enumerate(self._read([self.scan_topic])):
            yield self.frame(message, index, self._codec)

    def frame(self, message: Message, index: int, codec: Codec) -> Frame:
        """The bag's `index`th scan. Stamps can repeat, so its name has both."""
        try:
            scan = self._decode(message, codec)
        except RadarError as error:
            return Frame(f"{index + 1:06}_{message.time}.png", message.time, partial(_raise, error))
        image = scan_image(scan)
        stamp = header_stamp(image.header)
        suffix = ".tif" if "FC" in image.encoding else ".png"
        name = f"{index + 1:06}_{stamp}{suffix}"
        frame = Frame(name, stamp, lambda: as_grey(decode_scan(scan)[1]), image.header.frame_id)
        return frame._replace(pixels=lambda: image.height * image.width)

    def has_odometry(self) -> bool:
        return bool(self._motion_topic or self._named(MOTION_TYPES))

    def velocities(self) -> Iterator[Velocity]:
        usual = self._named(MOTION_TYPES, (f"/{topics.TWIST}",))
        topic = self._choose("motion", self._motion_topic, MOTION_TYPES, usual)
        for message in self._read([topic]):
            with self.skipping_failure():
                motion = self._decode(message, self._codec)
                stamp = header_stamp(motion.header) if hasattr(motion, "header") else message.time
                yield Velocity(stamp, *decode_motion(motion))

    def topics_for(self, codec: Codec) -> list[Topic]:
        return [topic for topic, _ in self._translations(codec).values()]

    def messages(self, codec: Codec) -> Iterator[Message]:
        """Everything in the bag, in `codec`'s serialisation."""
        translations = self._translations(codec)
        for message in self._read():
            topic, convert = translations[message.topic]
            with self.skipping_failure(), self._naming_damage(message):
                yield Message(topic, message.time, convert(message.data))

    def _connections(self) -> list[Connection]:
        """Those of all parts. A killed recorder's last part is unfinished, and is left out."""
        connections: list[Connection] = []
        for part in list(self._parts):
            try:
                with self._open(part) as reader:
                    connections += reader.connections
            except RadarError as error:
                if len(self._parts) == 1:
                    raise
                self._parts.remove(part)
                self.add_failure(str(error))
        return connections

    def _translations(self, codec: Codec) -> dict[Topic, tuple[Topic, Convert]]:
        if codec.ros1 == self._codec.ros1:
            return {topic: (topic, lambda data: data) for topic in self._topics}
        with self._naming_damage():
            return {topic: translate(topic, codec.ros1) for topic in self._topics}

    def _read(self, names: Collection[str] = ()) -> Iterator[Message]:
        for part in self._parts:
            # Only metadata.yaml says whether each message is compressed.
            unsaid = part.is_file() and not self._codec.ros1
            with self._open(part) as reader:
                wanted = [c for c in reader.connections if not names or c.topic in names]
                known = {connection.id: _topic(connection) for connection in wanted}
                for connection, time, data in reader.messages(wanted) if wanted else ():
                    packed = unsaid and data[:4] == _ZSTD_MAGIC
                    yield Message(
                        known[connection.id], time, zstd.decompress(data) if packed else data
                    )

    def _decode(self, message: Message, codec: Codec) -> Any:
        with self._naming_damage(message):
            return codec.decode(message)

    @contextmanager
    def _open(self, part: Path) -> Iterator[Any]:
        kind = rosbag1.Reader if self._codec.ros1 else rosbag2.Reader
        with self._naming_damage(file=part), ExitStack() as stack:
            if part.is_file() and part.suffix.lower() == ZSTD:
                if part not in self._unpacked:
                    self._unpacked.clear()
                    self._unpacked[part] = _Unpacked(part)
                unpacked = self._unpacked[part]  # which then lasts while it is open
                part = unpacked.path
            if URI_SYNTAX.search(str(part)):
                link = Path(stack.enter_context(TemporaryDirectory()), "bag" + part.suffix)
                link.symlink_to(part.absolute())
                part = link
            yield stack.enter_context(kind(part))

    @contextmanager
    def _naming_damage(
        self, message: Message | None = None, file: Path | None = None
    ) -> Iterator[None]:
        try:
            yield
        except RadarError:
            raise
        except Exception as error:  # each storage, compression and parser has its own
            part = f"{message.topic.name} at {message.time} in " if message else ""
            raise RadarError(f"cannot read {part}{file or self.path}: {one_line(error)}") from None

    def _named(self, types: Collection[str], endings: tuple[str, ...] = ("",)) -> list[str]:
        """The topics that have one of these types, and whose names end in one of these ways."""
        names = {topic.name for topic in self._topics if topic.type in types}
        return sorted(name for name in names if f"/{name}".endswith(endings))

    def _choose(self, role: str, name: str, types: Collection[str], usual: list[str]) -> str:
        """The topic that was named, or else the only usual one, or the only one of these types."""
        fitting = self._named(types)
        if name:
            chosen = [topic for topic in fitting if topic.lstrip("/") == name.lstrip("/")]
        else:
            chosen = usual or fitting
        if len(chosen) == 1:
            return chosen[0]
        if not fitting:
            raise RadarError(f"{self.path} has no {role} topic: none is {' or '.join(types)}")
        problem = f"has no {role} topic {name}" if name else f"has several possible {role} topics"
        raise RadarError(f"{self.path} {problem}: set the {role} topic to {' or '.join(fitting)}")

    def _stated_sensor(self) -> str | None:
        label = self.scan_topic.removesuffix(topics.POLAR) + topics.SENSOR
        if any((topic.name, topic.type) == (label, STRING) for topic in self._topics):
            for message in self._read([label]):
                return self._decode(message, self._codec).data
        drivers = self._named([IMAGE], _DRIVER_TOPICS) + self._named([B_SCAN_TYPE])
        return "navtech" if self.scan_topic in drivers else None


def _topic(connection: Connection) -> Topic:
    extra = connection.ext
    if isinstance(extra, ConnectionExtRosbag1):
        qos, latched = [], bool(extra.latching)
    else:
        qos = extra.offered_qos_profiles
        latched = bool(qos) and all(q.durability == QosDurability.TRANSIENT_LOCAL for q in qos)
    definition = connection.msgdef.data
    return Topic(connection.topic, connection.msgtype, latched, definition, connection.digest, qos)


def _raise(error: RadarError) -> NoReturn:
    raise error
