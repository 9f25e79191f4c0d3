"""One scene, written as each source would store it. The layouts are spelt out here on purpose,
apart from the package's own tables, so that a slip in those shows."""

from functools import cache

import cv2
import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from radar_despeckle.navtech.simulator.drive import StreetDrive

REFLECTOR = 31.0, -18.0  # metres forward and left
TIMES = {
    "oxford": 1547131046,
    "boreas": 1606417097,
    "boreas_upgraded": 1637000000,
    "mulran": 1564718400,
}
LIVE = {"sensor": "navtech", "range_resolution": 0.0438}
SETTINGS = {
    "radiate": {"sensor": "radiate"},
    "radiate_399": {"sensor": "radiate"},
    "oxford": {"sensor": "oxford"},
    "boreas": {"sensor": "boreas"},
    "boreas_upgraded": {"sensor": "boreas"},
    "mulran": {"sensor": "mulran"},
    "mulran_plain": {"sensor": "mulran"},
    "official_driver": LIVE,
    "ros1_driver": LIVE,
    "mono16_driver": LIVE,
}


@cache
def simulated_scan(index=0):
    scan = StreetDrive().scan(index)
    scan.flags.writeable = False
    return scan


def decibel_scan():
    """A well-formed message, which the networks refuse."""
    return simulated_scan() / np.float32(2) - 100


def scene(ranges, turns, seed=0):
    """Azimuth rows of noise, with the reflector, for spokes at these clockwise turns."""
    x, y = REFLECTOR
    off_beam = (turns - np.arctan2(-y, x) / (2 * np.pi) + 0.5) % 1 - 0.5
    blob = np.exp(-((off_beam[:, None] * 400 / 1.5) ** 2) - ((ranges - np.hypot(x, y)) / 0.35) ** 2)
    noise = np.random.default_rng(seed).normal(25, 4, blob.shape)
    return (noise * (1 - blob) + 150 * blob).round().clip(1, 255).astype(np.uint8)


def with_metadata(rows, encoder, seconds, per_second=10**6, flag=255):
    times = int(seconds * per_second) + np.arange(len(rows)) * (per_second // 1600)
    parts = times.astype("<i8"), encoder.astype("<u2"), np.full(len(rows), flag, "u1")
    return np.hstack([*(part[:, None].view(np.uint8) for part in parts), rows])


def scan_in(layout, seed=0):
    def even(spokes, bins, size):
        return scene((np.arange(bins) + 0.5) * size, (np.arange(spokes) + 0.5) / spokes, seed)

    if layout in TIMES:
        # The encoder starts off zero, and runs up to four spokes ahead of an even one.
        encoder = (30 + 14 * np.arange(400) + 56 * np.sin(np.arange(400) * np.pi / 100)) % 5600
        encoder = encoder.astype(int)
        ranges, extra = {
            "oxford": ((np.arange(3768) + 0.5) * 0.0432, {}),
            "boreas": (np.arange(3360) * 0.0596 - 0.31, {"flag": 0}),
            "boreas_upgraded": (np.arange(6848) * 0.04381 - 0.31, {"flag": 1}),
            "mulran": ((np.arange(3360) + 0.5) * 0.0596, {"per_second": 10**9}),
        }[layout]
        rows = scene(ranges, encoder / 5600, seed)
        return with_metadata(rows, encoder, TIMES[layout] + seed / 4, **extra)
    return {
        "radiate": lambda: even(400, 576, 0.173611).T.copy(),
        "radiate_399": lambda: even(399, 576, 0.173611).T.copy(),
        "mulran_plain": lambda: even(400, 3360, 0.0596).T.copy(),
        "official_driver": lambda: even(400, 2856, 0.0438),
        "ros1_driver": lambda: even(400, 2856, 0.0438).T.copy(),
        "mono16_driver": lambda: even(397, 2856, 0.0438).astype(np.uint16),
    }[layout]()


@cache
def driver_types():
    store = get_typestore(Stores.ROS2_HUMBLE)
    fields = "sensor_msgs/Image b_scan_img\nuint16[] encoder_values\nuint64[] timestamps"
    store.register(get_types_from_msg(fields, "navtech_msgs/msg/RadarBScanMsg"))
    return store


def b_scan(encoder_size=5600, start=1748443580 * 10**9):
    """A RadarBScanMsg, stamped with its middle row, whose encoder runs up to four spokes ahead."""
    rows, new = np.arange(400), driver_types().types
    encoder = ((rows + 0.5 + 4 * np.sin(rows * np.pi / 100)) * encoder_size / 400).astype("u2")
    cells = scene((np.arange(1000) + 0.5) * 0.0438, encoder / encoder_size)
    times = (start + rows * 625_000).astype("u8")
    stamp = new["builtin_interfaces/msg/Time"](*divmod(int(times[199]), 10**9))
    header = new["std_msgs/msg/Header"](stamp, "b_scan_extended")
    image = new["sensor_msgs/msg/Image"](header, 400, 1000, "8UC1", 0, 1000, cells.ravel())
    return new["navtech_msgs/msg/RadarBScanMsg"](image, encoder, times)


def write_b_scan_bag(path):
    """One scan, and a camera's image that must not be taken for it."""
    scan, types = b_scan(), driver_types()
    with Writer(path, version=8) as bag:
        for topic, message in (("/camera", scan.b_scan_img), ("/radar_data/b_scan_msg", scan)):
            connection = bag.add_connection(topic, message.__msgtype__, typestore=types)
            data = types.serialize_cdr(message, message.__msgtype__)
            bag.write(connection, int(scan.timestamps[-1]), data)
    return path


def brightest(cartesian, resolution):
    """Metres forward and left of the centre of the brightest spot."""
    weights = np.maximum(cartesian.astype(float) - 0.7 * cartesian.max(), 0)
    centre = (len(cartesian) - 1) / 2
    cells = np.arange(len(cartesian))
    row, column = (weights.sum(axis) @ cells / weights.sum() for axis in (1, 0))
    return np.array([centre - row, centre - column]) * resolution


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())


def load(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def write_text(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def write_radiate(root, scans=3):
    """Navigation samples lie before, among and a minute after the scans."""
    for index in range(scans):
        save(root / "Navtech_Polar" / f"{index + 1:06}.png", simulated_scan(index % 4))
    times = (divmod(1574859771_044660272 + 250_000_000 * i, 10**9) for i in range(scans))
    write_text(
        root / "Navtech_Polar.txt",
        (f"Frame: {i:06} Time: {s}.{n}" for i, (s, n) in enumerate(times, 1)),
    )
    stamps = "1574859760.5", "1574859771.100000000", "1574859835.749949000"
    write_text(
        root / "GPS_IMU_Twist.txt", (f"Frame: {i:06} Time: {t}" for i, t in enumerate(stamps, 1))
    )
    for index in range(1, 4):
        fix = ["55.5,-3.25,209.0 ", "0.25,0,0", " 0,0.5,0", " 0,0,1"]
        imu = ["0,0,0.6,0.8", "0.1,0.2,0.3", "1,2,3", *["0,0,0"] * 9]
        write_text(root / "GPS_IMU_Twist" / f"{index:06}.txt", fix + imu)
    return root


def write_dataset(root, sensor, scans=2):
    """A sequence with one fix at 51.5 N, 1.25 W, and one IMU sample."""
    if sensor == "radiate":
        return write_radiate(root, scans)
    per_second = 10**9 if sensor == "mulran" else 10**6
    stamps = [TIMES[sensor] * per_second + i * per_second // 4 for i in range(scans)]
    folder = root / ("sensor_data/radar/polar" if sensor == "mulran" else "radar")
    for index, stamp in enumerate(stamps):
        save(
            folder / f"{stamp}.png",
            scan_in("mulran_plain" if sensor == "mulran" else sensor, index),
        )
    t = stamps[0] + 1
    files = {
        "oxford": {
            "radar.timestamps": [f"{stamp} 1" for stamp in stamps],
            "gps/gps.csv": [
                "timestamp,num_satellites,latitude,longitude,altitude",
                f"{t},9,51.5,-1.25,110",
            ],
            "gps/ins.csv": ["timestamp,ins_status,roll,pitch,yaw", f"{t},INS_SOLUTION_GOOD,0,0,0"],
            "gt/radar_odometry.csv": [
                "source_timestamp,destination_timestamp,x,y,z,roll,pitch,yaw",
                f"{t + 125_000},{t - 125_000},2.5,0,0,0,0,0",
            ],
        },
        "boreas": {
            "applanix/gps_post_process.csv": [
                "GPSTime,altitude,latitude,longitude",
                f"{t / 1e6:.6f},0.5,{np.radians(51.5)},{np.radians(-1.25)}",
            ],
            "applanix/imu.csv": [
                "GPSTime,angvel_z,angvel_y,angvel_x,accelz,accely,accelx",
                f"{t / 1e6:.6f},3,2,1,6,5,4",
            ],
        },
        "mulran": {
            "sensor_data/gps.csv": [f"{t},51.5,-1.25,110,1,0,0,0,1,0,0,0,4"],
            "sensor_data/xsens_imu.csv": [f"{t},0,0,0,1,0,0,0,1,2,3,4,5,6,0,0,0"],
        },
    }
    for name, lines in files[sensor].items():
        write_text(root / name, lines)
    return root
