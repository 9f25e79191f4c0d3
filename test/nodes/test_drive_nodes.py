"""Odometry, fusion, free space and their viewing topics, on real nodes."""

import cv2
import numpy as np
import pytest
from layouts import simulated_scan
from ros_harness import scan_message  # first, since it skips these tests where there is no ROS

from radar_despeckle import Despeckler, ScanPipeline, topics
from radar_despeckle.formats.bags.message_fields import decode_image, decode_motion, time_fields
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.simulator.drive import StreetDrive

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import MapMetaData, OccupancyGrid, Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage, LaserScan, PointCloud2

START, PERIOD = 10**9, 250_000_000


def play(probe, publisher, scans, before=lambda index: None):
    for index, scan in enumerate(scans):
        before(index)
        publisher.publish(scan_message(scan, START + index * PERIOD))
        probe.until(lambda n=index + 1: all(len(got) >= n for got in probe.received.values()))


def test_the_nodes_give_what_the_library_gives(probe):
    mount = {"mount_x": 1.5, "mount_yaw": 0.1}
    pipeline = probe.start("pipeline", fused=True, **mount)
    fused, edges = probe.listen(topics.FUSED_POLAR), probe.listen(topics.EDGES_POLAR)
    odometry, maps = (
        probe.listen(topics.ODOMETRY, Odometry),
        probe.listen(topics.MAP, OccupancyGrid),
    )
    clouds = probe.listen(topics.DETECTIONS, PointCloud2)
    lasers = probe.listen(topics.SCAN, LaserScan)
    publisher = probe.publisher()
    probe.connect(publisher, nodes=4)
    scans, chain = [simulated_scan(index) for index in range(6)], ScanPipeline(fused=True, **mount)
    play(probe, publisher, scans)
    *_, last = (chain(scan, START + index * PERIOD) for index, scan in enumerate(scans))

    assert abs(decode_image(fused[0]).astype(int) - Despeckler()(scans[0])).max() <= 1
    assert abs(decode_image(fused[-1]).astype(int) - last.fused).mean() < 0.05
    assert abs(decode_image(edges[-1]).astype(int) - last.edges).mean() < 0.2
    assert clouds[-1].width == pytest.approx(len(last.detections), rel=0.02)
    assert np.isclose(lasers[-1].ranges, last.free_space.ranges, atol=0.2).mean() > 0.97
    assert (odometry[-1].header.frame_id, odometry[-1].child_frame_id) == ("odom", "base_link")
    assert decode_motion(odometry[0]) == (None, pytest.approx((0, 0, 0), abs=1e-9))
    twist, pose = decode_motion(odometry[-1])
    assert pose.then(Pose(1.5, 0, 0.1)) == pytest.approx(last.pose)
    assert twist.at_mount(1.5, 0, 0.1) == pytest.approx(last.estimate.twist)
    grid, cells = maps[-1], last.occupancy.cells
    assert grid.header.frame_id == "odom"
    assert grid.info.origin.position.x == pytest.approx(last.occupancy.origin_x)
    assert (np.reshape(grid.data, cells.shape) == cells).mean() > 0.995
    assert set(grid.data) == {-1, 0, 100}

    publisher.publish(scan_message(scans[0] * 0, START + 6 * PERIOD))
    probe.until(lambda: "lost: blank scan" in probe.status("odometry")["message"])
    probe.until(lambda: "not fused" in probe.status("fuser")["message"])
    assert probe.status("odometry")["level"] == DiagnosticStatus.WARN
    assert odometry[-1].twist.covariance[0] > 100 > odometry[-2].twist.covariance[0]
    assert pipeline.stop() == 0
    assert "Traceback" not in pipeline.output and "no parameter" not in pipeline.output


def test_a_users_odometry_takes_the_radars_place(probe):
    probe.start("despeckler")
    probe.start("fuser", odometry_topic="wheels")
    fused, maps = probe.listen(topics.FUSED_POLAR), probe.listen(topics.MAP, OccupancyGrid)
    wheels, publisher, drive = probe.publisher("wheels", Odometry), probe.publisher(), StreetDrive()
    probe.connect(publisher, nodes=2)
    probe.connect(wheels, nodes=1)

    def send_pose(index):
        message, late = Odometry(), 0.02
        stamp = time_fields(START + index * PERIOD + round(late * 1e9))
        message.header.stamp.sec, message.header.stamp.nanosec = stamp.values()
        message.header.frame_id = "wheel_odom"
        place, turn = message.pose.pose.position, message.pose.pose.orientation
        place.x, place.y, yaw = drive.pose(index / 4 + late)
        turn.z, turn.w = np.sin(yaw / 2), np.cos(yaw / 2)
        message.twist.twist.linear.x, message.twist.twist.angular.z = drive.speed, drive.yaw_rate
        wheels.publish(message)

    scans, chain = [simulated_scan(index) for index in range(5)], ScanPipeline()
    play(probe, publisher, scans, send_pose)
    twist = drive.speed, 0, drive.yaw_rate
    *_, last = (chain(s, START + i * PERIOD, twist, drive.pose(i / 4)) for i, s in enumerate(scans))
    assert abs(decode_image(fused[-1]).astype(int) - last.fused).mean() < 0.05
    assert abs(last.despeckled.astype(int) - last.fused).mean() > 0.3
    assert maps[-1].header.frame_id == "wheel_odom"
    assert maps[-1].info.origin.position.y == pytest.approx(last.occupancy.origin_y, abs=0.26)


def test_the_radars_own_odometry_deskews(probe):
    probe.start("odometry")
    probe.start("detector", despeckled=False, motion_topic=topics.ODOMETRY)
    clouds, publisher = probe.listen(topics.DETECTIONS, PointCloud2), probe.publisher()
    probe.connect(publisher, nodes=2)
    scans, drive = [simulated_scan(index) for index in range(5)], StreetDrive()
    play(probe, publisher, scans, lambda _: probe.spin(0.1))
    points = np.frombuffer(clouds[-1].data, np.float32).reshape(-1, 4)
    chain = ScanPipeline(despeckled=False)
    deskewed = chain(scans[-1], twist=(drive.speed, 0, drive.yaw_rate)).detections
    assert abs(points[:, 0] - deskewed[:, 0]).mean() < 0.05
    assert abs(points[:, 0] - chain(scans[-1]).detections[:, 0]).mean() > 0.5


def test_metadata_compressed_images_and_the_view(probe):
    probe.start("navtech_converter", cartesian_size=500)
    images, views = probe.listen(topics.CARTESIAN), probe.listen(topics.VIEW)
    packed = probe.listen(f"{topics.CARTESIAN}/compressed", CompressedImage)
    packed_views = probe.listen(f"{topics.VIEW}/compressed", CompressedImage)
    publisher, scan = probe.publisher(), np.full((576, 400), 20, np.uint8)
    scan[286:290, 48:52] = 200  # 50 m away, half right
    probe.connect(publisher, nodes=1)
    play(probe, publisher, [scan])
    image, view = decode_image(images[0]), decode_image(views[0])
    assert packed[0].format == "mono8; png compressed "
    assert np.array_equal(cv2.imdecode(np.array(packed[0].data, "u1"), -1), image)
    assert (views[0].encoding, packed_views[0].format) == ("bgr8", "bgr8; jpeg compressed bgr8")
    assert view[image > 150].mean() > 180 > 40 > np.median(view)
    assert view[250, 197:203].max() > 100  # the ring at 20 m

    late, latched = [], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    probe.node.create_subscription(
        MapMetaData, f"{topics.CARTESIAN}/metadata", late.append, latched
    )
    probe.until(lambda: late)
    scale, (place, turn) = late[0].resolution, (late[0].origin.position, late[0].origin.orientation)
    assert (late[0].width, late[0].height) == (500, 500)
    row, column = np.argwhere(image > 100).mean(0) + 0.5
    offset = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([column, row, 0]) * scale
    assert offset[:2] + np.array([place.x, place.y]) == pytest.approx((35.36, -35.36), abs=0.3)
