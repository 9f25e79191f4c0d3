import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from layouts import LIVE, decibel_scan, load, scan_in, simulated_scan
from ros_harness import scan_message  # first, since it skips these tests where there is no ROS

from radar_despeckle import Despeckler, Detector, EdgeMapper, PolarToCartesian, ScanPipeline, topics
from radar_despeckle.networks.model_files import BUNDLED
from radar_despeckle.pipelines import outputs

# isort: split
from cv_bridge import CvBridge
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, PointCloud2

from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes.detector import DetectorNode
from radar_despeckle.nodes.navtech_converter import NavtechConverterNode
from radar_despeckle.settings import Settings

PARAMS = "--params-file", str(Path(__file__).parents[2] / "config" / "pipeline.yaml")


def decoded(message):
    return CvBridge().imgmsg_to_cv2(message)


def close(message, expected):
    """Equal, but for the last count: the node's thread count orders the sums differently."""
    return abs(decoded(message).astype(int) - expected).max() <= 1


@pytest.mark.parametrize("reliable", [True, False])
def test_radiate_at_four_hertz_loses_nothing(probe, radiate, reliable):
    probe.start("pipeline", *PARAMS)
    despeckled, edges = (
        probe.listen(topics.DESPECKLED_CARTESIAN),
        probe.listen(topics.EDGES_CARTESIAN),
    )
    publisher = probe.publisher(reliable=reliable)
    probe.connect(publisher, nodes=3)
    scans = [load(path) for path in sorted((radiate / "Navtech_Polar").glob("*.png"))]
    for index, scan in enumerate(scans, 1):
        publisher.publish(scan_message(scan, index, "navtech"))
        probe.spin(0.25)
    probe.until(lambda: len(despeckled) == len(edges) == 18, seconds=5)
    for messages, pipeline in ((despeckled, Despeckler()), (edges, EdgeMapper())):
        assert [(m.header.stamp.nanosec, m.header.frame_id) for m in messages] == [
            (n, "navtech") for n in range(1, 19)
        ]
        assert close(messages[-1], PolarToCartesian()(pipeline(scans[-1])))
    qos = "reliable" if reliable else "best_effort"
    probe.until(lambda: probe.status("despeckler")["input_qos"] == qos)


def test_every_topic_carries_what_the_library_gives_even_to_best_effort_subscribers(probe):
    pipeline = probe.start("pipeline", *PARAMS, **LIVE)
    images = {name: probe.listen(name, reliable=False) for name in outputs.TOPICS[:5]}
    clouds = probe.listen(topics.DETECTIONS, PointCloud2)
    publisher = probe.publisher()
    probe.connect(publisher, nodes=3)
    convert = PolarToCartesian(**LIVE)
    for count, layout in enumerate(("official_driver", "ros1_driver", "mono16_driver"), 1):
        scan = scan_in(layout)
        message = scan_message(scan, count)
        message.encoding = "8UC1" if layout == "official_driver" else message.encoding
        publisher.publish(message)
        probe.until(lambda count=count: all(len(m) == count for m in probe.received.values()))
        clean, edges = Despeckler(**LIVE)(scan), EdgeMapper(**LIVE)(scan)
        chain = ScanPipeline(**LIVE)(scan)  # which knows a spoke without edges from a dropped one
        expected = convert(scan), clean, convert(clean), edges, chain.cartesian(chain.edge_scan)
        assert all(
            close(got[-1], image) for got, image in zip(images.values(), expected, strict=True)
        )
        points = Detector(**LIVE)(decoded(images[topics.DESPECKLED_POLAR][-1]))
        assert len(points) == clouds[-1].width > 0
        assert bytes(clouds[-1].data) == points.tobytes()
    assert [field.name for field in clouds[-1].fields] == ["x", "y", "z", "intensity"]
    assert pipeline.stop() == 0
    assert "Traceback" not in pipeline.output
    assert "no parameter" not in pipeline.output


def test_no_subscriber_means_no_work_and_silence_names_the_topics(probe):
    probe.start("pipeline")
    converted = probe.listen(topics.CARTESIAN)
    publisher, _elsewhere = probe.publisher(), probe.publisher("radar_data/b_scan_image")
    probe.connect(publisher, nodes=3)
    publisher.publish(scan_message(simulated_scan()))
    probe.until(lambda: converted and probe.status("despeckler")["unwanted"] == "1")
    probe.until(lambda: probe.status("edge_mapper")["unwanted"] == "1")
    assert probe.status("despeckler")["device"] in ("cpu", "cuda")
    probe.until(lambda: probe.status("despeckler")["level"] == DiagnosticStatus.STALE)
    assert f"{probe.namespace}/radar_data/b_scan_image" in probe.status("despeckler")["message"]


def test_bad_scans_get_one_line_each_and_the_next_is_processed(probe):
    node = probe.start("despeckler", queue_size=20)
    results, publisher = probe.listen(topics.DESPECKLED_POLAR), probe.publisher()
    probe.connect(publisher, nodes=1)
    scan = simulated_scan()
    short, strange, huge = (scan_message(scan) for _ in range(3))
    short.data.pop()
    strange.encoding, huge.height = "yuv422", 10**6
    decibels = scan_message(decibel_scan())
    holed = np.where(scan == 30, np.float32("nan"), scan / np.float32(255))
    odd = [
        scan_message(i, s) for s, i in ((9, holed), (8, scan * 0), (10, scan * 0 + 255), (11, scan))
    ]
    for message in (short, strange, huge, decibels, *odd):
        publisher.publish(message)
    probe.until(lambda: len(results) == 4 and probe.status("despeckler")["published"] == "4")
    status = probe.status("despeckler")
    assert (status["failed"], status["level"]) == ("4", DiagnosticStatus.ERROR)
    for fault in ("NaN or infinite cells", "blank scan", "saturated scan", "stamp went backwards"):
        assert int(status[fault]) >= 1
    for cause in ("230399 bytes", "yuv422", "past the limit", "decibels"):
        assert node.output.count(cause) == 1
    assert np.array_equal(np.isnan(decoded(results[0])), np.isnan(holed))
    assert close(results[3], Despeckler()(scan))
    assert node.stop(signal.SIGTERM) == 0
    assert "Traceback" not in node.output


def test_a_flood_drops_the_oldest_and_counts_them(probe):
    probe.start("despeckler")
    results, publisher = probe.listen(topics.DESPECKLED_POLAR), probe.publisher()
    probe.connect(publisher, nodes=1)
    for stamp in range(1, 41):
        publisher.publish(scan_message(simulated_scan(), stamp))
    probe.until(lambda: results and results[-1].header.stamp.nanosec == 40)
    probe.until(lambda: probe.status("despeckler")["published"] == str(len(results)))
    status = probe.status("despeckler")
    assert int(status["dropped"]) == 40 - len(results) > 0
    assert float(status["latency_ms"]) > 0


def test_a_publisher_may_come_late_and_change_its_qos(probe):
    probe.start("navtech_converter", queue_size=10, cartesian_size=64)
    results = probe.listen(topics.CARTESIAN)
    probe.until(lambda: probe.status("navtech_converter")["level"] == DiagnosticStatus.STALE)
    for turn, reliable in enumerate((True, False, True), 1):
        publisher = probe.publisher(reliable=reliable)
        qos = "reliable" if reliable else "best_effort"
        probe.until(lambda qos=qos: probe.status("navtech_converter")["input_qos"] == qos)
        probe.until(publisher.get_subscription_count)
        probe.spin(0.2)
        for _ in range(5):
            publisher.publish(scan_message(simulated_scan()))
            probe.spin(0.2)
        probe.until(lambda turn=turn: len(results) >= 5 * turn)
        assert len(results) == 5 * turn
        probe.node.destroy_publisher(publisher)


def test_parameters_change_at_run_time_and_bad_ones_change_nothing(probe):
    node = probe.start("despeckler", min_range=4, modle="x")
    results, publisher = probe.listen(topics.DESPECKLED_CARTESIAN), probe.publisher("other")
    for name, value in (
        ("cartesian_size", 200),
        ("model", "dggnet-navtech"),
        ("scan_topic", "other"),
    ):
        assert probe.set_parameter("despeckler", name, value).successful
    for name, value, cause in (
        ("cartesian_size", -1, "cartesian_size = -1"),
        ("min_range", "far", "min_range = 'far'"),
        ("model", "nowhere", "'nowhere'"),
        ("sensor", "navtech", "range_resolution"),
        ("scan_topic", "not valid", "not a valid topic"),
        ("motion_topic", "odom", "read-only"),
    ):
        answer = probe.set_parameter("despeckler", name, value)
        assert not answer.successful
        assert cause in answer.reason
    probe.connect(publisher, nodes=1)
    publisher.publish(scan_message(simulated_scan()))
    probe.until(lambda: results)
    clean = Despeckler(model="dggnet-navtech")(simulated_scan())
    assert close(results[0], PolarToCartesian(cartesian_size=200, min_range=4)(clean))
    assert "no parameter 'modle'; did you mean 'model'?" in node.output


@pytest.mark.parametrize(
    ("name", "parameters", "cause"),
    [
        ("despeckler", {"model": "/no/model"}, "/no/model"),
        ("edge_mapper", {"device": "cuda:99"}, "cuda:99 is not available"),
        ("navtech_converter", {"sensor": "lidar"}, "sensor = 'lidar'"),
        ("detector", {"k": 0}, "k = 0"),
        ("player", {"source": "/no/sequence"}, "/no/sequence does not exist"),
    ],
)
def test_a_wrong_parameter_at_start_is_one_line(probe, name, parameters, cause):
    node = probe.start(name, **parameters)
    assert node.wait() == 1
    (line,) = node.output.splitlines()
    assert cause in line


@pytest.mark.parametrize("kind", [Odometry, TwistStamped, Twist])
def test_motion_is_compensated_from_any_velocity_topic(probe, kind):
    settings = {"motion_topic": "motion", "despeckled": False, "mount_x": 2.0}
    probe.start("navtech_converter", **settings)
    probe.start("detector", **settings)
    images, clouds = probe.listen(topics.CARTESIAN), probe.listen(topics.DETECTIONS, PointCloud2)
    publisher, motion, scan = probe.publisher(), probe.publisher("motion", kind), simulated_scan()
    probe.connect(publisher, nodes=2)
    probe.connect(motion, nodes=2)
    publisher.publish(scan_message(scan))
    probe.until(lambda: images and clouds and "no odometry" in probe.status("detector")["message"])
    assert np.array_equal(decoded(images[0]), PolarToCartesian()(scan))
    twist = message = kind()
    while hasattr(twist, "twist"):
        message.header, twist = scan_message(scan).header, twist.twist
    twist.linear.x, twist.angular.z = 12.0, 0.25
    for _ in range(3):
        motion.publish(message)
        probe.spin(0.05)
    publisher.publish(scan_message(scan))
    probe.until(lambda: len(images) == len(clouds) == 2)
    assert np.array_equal(decoded(images[1]), PolarToCartesian()(scan, (12, 0.5, 0.25)))
    assert bytes(clouds[1].data) == Detector(despeckled=False)(scan, (12, 0.5, 0.25)).tobytes()


def test_only_a_change_to_the_network_reads_the_model_again(probe, tmp_path):
    model = shutil.copy(BUNDLED / "spnet-navtech.safetensors", tmp_path / "own.safetensors")
    probe.start("despeckler", model=str(model))
    probe.until(lambda: probe.status("despeckler")["device"])
    model.unlink()
    assert probe.set_parameter("despeckler", "cartesian_size", 200).successful
    assert "own.safetensors" in probe.set_parameter("despeckler", "precision", "fp32").reason


def test_idle_nodes_report_without_waking_their_executor(probe):
    executor = SingleThreadedExecutor(context=probe.context)
    place = {"namespace": probe.namespace, "context": probe.context}
    nodes = NavtechConverterNode(**place), DetectorNode(**place)
    for node in nodes:
        executor.add_node(node)
    for _ in range(10):
        executor.spin_once(timeout_sec=0.05)
    with pytest.raises(TimeoutException):
        executor.wait_for_ready_callbacks(timeout_sec=2.5)
    probe.until(lambda: probe.status("navtech_converter")["level"] == DiagnosticStatus.STALE)
    for node in nodes:
        node.destroy_node()


def test_nodes_in_one_process_follow_a_publisher_of_their_other_type(probe):
    """As for Navtech's RadarBScanMsg, with a type that is installed everywhere."""
    kinds = []
    nodes = [
        SettingsNode(name, Settings, namespace=probe.namespace, context=probe.context)
        for name in ("first", "second")
    ]
    for node in nodes:
        probe.executor.add_node(node)
    other = "sensor_msgs/msg/PointCloud2"
    inputs = [MatchingSubscription(n, Image, "either", kinds.append, or_type=other) for n in nodes]
    probe.until(lambda: {each.reliability for each in inputs} == {"reliable"})
    remap = "-r", f"{topics.DETECTIONS}:=either"
    probe.start("detector", *remap, despeckled=False)
    publisher = probe.publisher()
    probe.until(lambda: {(i.kind, i.reliability) for i in inputs} == {(PointCloud2, "reliable")})
    probe.connect(publisher, nodes=1)
    publisher.publish(scan_message(simulated_scan()))
    probe.until(lambda: len(kinds) == 2)
    assert deserialize_message(kinds[0], PointCloud2).width > 0
    for node in nodes:
        node.destroy_node()
