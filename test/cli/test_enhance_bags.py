import sqlite3
from collections import defaultdict
from contextlib import closing

import numpy as np
import pytest
import yaml
from layouts import LIVE, load, scan_in, simulated_scan, write_dataset, write_radiate
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from radar_despeckle import Despeckler, Detector
from radar_despeckle.formats.bags.codec import Codec
from radar_despeckle.formats.bags.writer import write_bag
from radar_despeckle.pipelines.outputs import TOPICS

CUSTOM = "vendor_msgs/msg/Status"


def read_bag(path):
    """Each topic's messages, decoded by the definitions that the bag itself holds."""
    found = defaultdict(list)
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            found[connection.topic].append(reader.deserialize(data, connection.msgtype))
    return dict(found)


def pixels(message):
    return message.data.view(f"u{message.step // message.width}").reshape(message.height, -1)


def driver_bag(path, topic, layout):
    """Two scans that share a stamp, as a driver records them, beside a vendor's own message."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    store.register(get_types_from_msg("std_msgs/Header header\nfloat32 celsius", CUSTOM))
    storage = rosbag2.StoragePlugin["MCAP" if "mcap" in path.name else "SQLITE3"]
    writer = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=9, storage_plugin=storage)
    )
    serialize, new = store.serialize_ros1 if ros1 else store.serialize_cdr, store.types
    stamp = new["builtin_interfaces/msg/Time"](5, 6)
    header = new["std_msgs/msg/Header"](*[7] * ros1, stamp, "navtech")
    with writer:
        scans = writer.add_connection(topic, "sensor_msgs/msg/Image", typestore=store)
        status = writer.add_connection("/status", CUSTOM, typestore=store)
        for index in range(2):
            scan = scan_in(layout, index)
            encoding = {"official_driver": "8UC1", "mono16_driver": "mono16"}.get(layout, "mono8")
            data = scan.ravel().view(np.uint8)
            image = new[scans.msgtype](header, *scan.shape, encoding, 0, scan.strides[0], data)
            writer.write(scans, 10**10 + index, serialize(image, scans.msgtype))
        writer.write(status, 10**10 + 2, serialize(new[CUSTOM](header, 21.5), CUSTOM))
    return path


@pytest.mark.parametrize("sensor", ["radiate", "oxford", "boreas", "mulran"])
def test_to_bag_holds_scans_navigation_and_a_transform(cli, tmp_path, sensor):
    root = write_dataset(tmp_path / "in", sensor, scans=2)
    cli("to-bag", root, tmp_path / "bag")
    bag = read_bag(tmp_path / "bag")
    files = sorted(root.rglob("*.png"))
    assert all(
        np.array_equal(pixels(m), load(f)) for m, f in zip(bag["/radar/polar"], files, strict=True)
    )
    assert bag["/gnss/fix"][0].latitude == pytest.approx(55.5 if sensor == "radiate" else 51.5)
    assert len(bag["/imu/data"]) == len(bag["/gnss/fix"])
    assert (
        bag["/tf_static"][0].transforms[0].child_frame_id == bag["/radar/polar"][0].header.frame_id
    )
    assert cli("identify", tmp_path / "bag").strip() == sensor


def test_to_bag_writes_what_humble_parses(cli, tmp_path):
    cli("to-bag", write_radiate(tmp_path / "in"), tmp_path / "bag")
    about = yaml.safe_load((tmp_path / "bag" / "metadata.yaml").read_text())[
        "rosbag2_bagfile_information"
    ]
    assert (about["version"], about["storage_identifier"]) == (8, "sqlite3")
    qos = {
        t["topic_metadata"]["name"]: t["topic_metadata"]["offered_qos_profiles"]
        for t in about["topics_with_message_count"]
    }
    assert all(isinstance(profiles, str) for profiles in qos.values())
    assert yaml.safe_load(qos["/tf_static"])[0]["durability"] == 1  # transient local


@pytest.mark.parametrize("name", ["bag", "a.mcap", "a.db3", "a.bag"])
def test_a_bag_gives_the_same_images_as_its_sequence(cli, tmp_path, name):
    root = write_radiate(tmp_path / "in", scans=2)
    cli("to-bag", root, tmp_path / name)
    cli("enhance", root, tmp_path / "direct")
    cli("enhance", tmp_path / name, tmp_path / "through")
    direct, through = (
        [p.read_bytes() for p in sorted((tmp_path / f).rglob("*.png"))]
        for f in ("direct", "through")
    )
    assert len(direct) == 6
    assert direct == through


@pytest.mark.parametrize(
    ("source", "topic", "layout", "output"),
    [
        ("in.bag", "/Navtech/Polar", "ros1_driver", "out.bag"),
        ("in.bag", "/Navtech/Polar", "ros1_driver", "out"),
        ("in_sqlite", "/radar_data/b_scan_image", "official_driver", "out.mcap"),
        ("in_mcap", "/navtech_radar/fft/image", "mono16_driver", "out.bag"),
    ],
)
def test_a_drivers_bag_keeps_its_topics_and_gains_ours(
    cli, tmp_path, one_thread, source, topic, layout, output
):
    words = (
        "enhance",
        driver_bag(tmp_path / source, topic, layout),
        tmp_path / output,
        "--to",
        "bag",
    )
    assert "range_resolution" in cli(*words, exit_code=1)
    cli(*words, "--range-resolution", 0.0438, *one_thread)
    bag = read_bag(tmp_path / output)
    expected = {topic: 2, "/status": 1} | {f"/{name}": 2 for name in TOPICS[:6]}
    expected |= {f"/{name}/metadata": 1 for name in TOPICS[:6] if name.endswith("cartesian")}
    assert {name: len(messages) for name, messages in bag.items()} == expected
    assert bag["/status"][0].celsius == 21.5
    scan, ours = scan_in(layout, 1), bag["/radar/despeckled/polar"][1]
    assert np.array_equal(pixels(bag[topic][1]), scan)
    assert np.array_equal(pixels(ours), Despeckler(**LIVE)(scan))
    assert (ours.header.stamp.nanosec, ours.header.frame_id) == (6, "navtech")
    points = bag["/radar/detections"][1].data.view("<f4").reshape(-1, 4)
    assert np.array_equal(points, Detector(**LIVE)(pixels(ours)))


def test_scans_that_share_a_stamp_each_get_a_file(cli, tmp_path):
    bag = driver_bag(tmp_path / "in.bag", "/scans", "radiate")
    assert "--sensor" in cli("enhance", bag, tmp_path / "out", exit_code=1)
    cli("enhance", bag, tmp_path / "out", "--sensor", "radiate")
    assert len(list((tmp_path / "out" / "polar").iterdir())) == 2


def test_a_humble_bags_undefined_types_are_copied_byte_for_byte(cli, tmp_path):
    def status_bytes(path):
        with rosbag2.Reader(path) as reader:
            return [bytes(data) for c, _, data in reader.messages() if c.msgtype == CUSTOM]

    (source,) = driver_bag(tmp_path / "in", "/scans", "radiate").glob("*.db3")
    with closing(sqlite3.connect(source)) as database:
        database.executescript(
            "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;"
            "ALTER TABLE topics DROP COLUMN type_description_hash;"
        )
    cli("enhance", source, tmp_path / "out.db3", "--sensor", "radiate")
    assert status_bytes(tmp_path / "out.db3") == status_bytes(source) != []
    assert cli("identify", tmp_path / "out.db3", "--scan-topic", "scans", exit_code=1).count(
        "--sensor"
    )


def test_a_bad_scan_is_named_and_still_copied(cli, tmp_path):
    images = simulated_scan(), np.zeros((4, 4), np.int16), simulated_scan()
    write_bag(
        tmp_path / "in", (Codec().image("scans", n, "radar", i) for n, i in enumerate(images, 1))
    )
    text = cli("enhance", tmp_path / "in", tmp_path / "out.db3", "--sensor", "radiate", exit_code=1)
    assert "000002_2" in text
    bag = read_bag(tmp_path / "out.db3")
    assert (len(bag["/scans"]), len(bag["/radar/edges/polar"])) == (3, 2)


def test_an_unclear_or_taken_topic_is_asked_about(cli, tmp_path):
    names = "front", "rear", "radar/cartesian"
    write_bag(
        tmp_path / "in", (Codec().image(name, 1, "radar", simulated_scan()) for name in names)
    )
    words = "enhance", tmp_path / "in", tmp_path / "out.db3", "--sensor", "radiate"
    assert "/front or /radar/cartesian or /rear" in cli(*words, exit_code=1)
    assert "--namespace" in cli(*words, "--scan-topic", "rear", exit_code=1)
    cli(*words, "--scan-topic", "rear", "--namespace", "clean")
    assert "/clean/radar/cartesian" in read_bag(tmp_path / "out.db3")


def test_a_bag_is_replaced_only_when_asked(cli, tmp_path):
    cli("to-bag", write_radiate(tmp_path / "two", scans=2), tmp_path / "bag")
    words = "to-bag", write_radiate(tmp_path / "one", scans=1), tmp_path / "bag"
    assert "--overwrite" in cli(*words, exit_code=1)
    cli(*words, "--overwrite")
    assert len(read_bag(tmp_path / "bag")["/radar/polar"]) == 1
    cli("enhance", tmp_path / "bag", tmp_path / "bag", "--to", "bag", "--overwrite", exit_code=1)


def test_a_suffix_in_capitals_never_gives_another_kind_of_bag(cli, tmp_path):
    root = write_radiate(tmp_path / "in")
    cli("to-bag", root, tmp_path / "A.BAG")
    assert (tmp_path / "A.BAG").read_bytes().startswith(b"#ROSBAG")
    assert cli("identify", tmp_path / "A.BAG").strip() == "radiate"
    for command, name in (("to-bag", "A.MCAP"), ("enhance", "A.Db3")):
        assert "small letters" in cli(command, root, tmp_path / name, exit_code=1)


@pytest.mark.parametrize("name", ["drive.db3", "drive"])
def test_a_sqlite_bag_opens_from_any_folder(cli, tmp_path, name):
    cli("to-bag", write_radiate(tmp_path / "sequence"), tmp_path / "bags" / name)
    folder = (tmp_path / "bags").rename(tmp_path / "run #1, 100%25?")
    assert cli("identify", folder / name).strip() == "radiate"
