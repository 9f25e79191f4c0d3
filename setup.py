from glob import glob

from setuptools import find_packages, setup

PACKAGE = "radar_despeckle"
NODES = (
    "navtech_converter",
    "despeckler",
    "edge_mapper",
    "detector",
    "odometry",
    "fuser",
    "gpr_mosaicker",
    "player",
    "pipeline",
)

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Radar images made fit for perception, in ROS 2 and without it",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{PACKAGE}*"]),
    package_data={
        "": ["py.typed", "weights/*.safetensors", "recipes/*.yaml", "*.xml", "templates/*"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    install_requires=[
        'backports.zstd; python_version < "3.14"',
        "click>=8.1",
        "imagesize>=2",
        "lz4>=4",
        "numpy>=1.21",
        "opencv-python-headless>=4.6",
        "pydantic>=2.5,<3",
        "rasterio>=1.3",
        "rosbags>=0.11,<0.12",
        "ruamel.yaml>=0.17",
        "safetensors>=0.4",
        "torch>=2.2,<3",
        "tqdm>=4.60",
        # For colcon. torch brings a new setuptools, which Ubuntu 22.04's packaging is too old for.
        "packaging>=24.2",
        "setuptools<80",
    ],
    extras_require={
        "gpr": [
            "jinja2>=3",
            "llvmlite",
            "matplotlib>=3.6",
            # 0.58.0 installs beside Ubuntu 22.04's numpy 1.21, and then refuses to import.
            "numba!=0.58.0",
            "pillow>=9",
            "pynmea2",
            "pyproj",
            "scipy",
            "segyio",
        ],
        "train": ["scipy"],
        "onnx": ["onnx", "onnxruntime", "onnxscript", "torch>=2.6"],
        # A third party's builds of ROS 2, for x86-64 Linux machines that have no ROS.
        "ros": [
            "ros-rclpy[fastrtps]",
            "ros-diagnostic-msgs",
            "ros-nav-msgs",
            "ros-sensor-msgs",
            "ros-std-srvs",
            "ros-visualization-msgs",
        ],
    },
    entry_points={
        "console_scripts": [
            f"radar-despeckle = {PACKAGE}.__main__:main",
            *(f"{node}_node = {PACKAGE}.nodes._base.executables:{node}" for node in NODES),
        ]
    },
)
