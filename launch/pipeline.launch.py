"""The radar pipeline, on live topics or on a recording."""

import subprocess
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage

PACKAGE = "radar_despeckle"
CONFIG = get_package_share_path(PACKAGE) / "config"
PROCESSING = ("navtech_converter", "despeckler", "edge_mapper", "detector", "odometry", "fuser")

TEXTS = {
    "source": ("", "A recording, GPR survey, simulator or gpr_simulator. Empty waits for topics."),
    "params_file": (str(CONFIG / "pipeline.yaml"), "The nodes' parameters."),
    "namespace": ("", "For the nodes and their topics."),
    "gpr_output": ("", "The GPR mosaic's folder. If empty, params_file decides."),
}
OVERRIDES = {  # where one is empty, params_file decides
    "sensor": "radiate, oxford, boreas, mulran, fomo, navtech or image. A source may say.",
    "range_resolution": "Metres a range bin, which the sensor navtech needs.",
    "scan_topic": "The raw polar scans.",
    "fix_topic": "The GNSS fixes.",
    "motion_topic": "Odometry or a twist to deskew by, such as radar/odometry.",
    "odometry_topic": "Your own odometry, to fuse and map by in place of the radar's.",
    "device": "auto, cpu, cuda or cuda:N.",
}
SWITCHES = {
    "composed": ("true", "Run the radar's nodes in one process."),
    "gpr": ("false", "Run the GPR mosaicker too. With a GPR survey as source, only it runs."),
    "loop": ("false", "Play the source again and again."),
    "use_sim_time": ("false", "Follow /clock."),
    "rviz": ("false", "Open rviz2 on the images, detections, map and track."),
    "fused": ("false", "Give the detector and the edge mapper the fused scan."),
    "odometry_tf": ("false", "Publish odom to base_link from the radar's odometry."),
    "publish_tf": ("false", "Publish base_link to radar as identity. A real vehicle owns that."),
}


def sensor_of(context, source, scan_topic):
    """The sensor that the source's files name, or '' if they name none."""
    program = ExecutableInPackage("radar-despeckle", PACKAGE).perform(context)
    command = [program, "identify", f"--scan-topic={scan_topic}", "--", source]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def sets_fused(params_file):
    sections = (yaml.safe_load(params_file.read_text()) or {}).values()
    return any((section or {}).get("ros__parameters", {}).get("fused") for section in sections)


def typed(name, value):
    """Text stays text, where launch would read it as YAML."""
    if not isinstance(value, str):
        return value
    kind = float if name == "range_resolution" else str
    return ParameterValue([TextSubstitution(text=value)], value_type=kind)


def stop_if_failed(event, context):
    failed = event.returncode and not context.is_shutdown
    return Shutdown(reason="a node failed") if failed else None


def nodes(context):
    given = context.launch_configurations
    on = {name: given[name].lower() == "true" for name in SWITCHES}
    source = given["source"] and str(Path(given["source"]).expanduser())
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():
        raise FileNotFoundError(f"params_file {params_file} does not exist")
    shared = {name: given[name] for name in OVERRIDES if given[name]}
    if source and "sensor" not in shared:
        shared["sensor"] = sensor_of(context, source, given["scan_topic"])

    gpr_only = shared.get("sensor") == "gpr"
    if gpr_only:
        del shared["sensor"]

    def node(name, **own):
        switches = {name: on[name] for name in ("use_sim_time", "fused", "odometry_tf")}
        values = {**shared, **switches, **own}
        return Node(
            package=PACKAGE,
            executable=f"{name}_node",
            # A name puts the values under the node's own section, where they beat params_file's.
            name=None if name == "pipeline" else name,
            namespace=given["namespace"] or "/",
            parameters=[params_file, {k: typed(k, v) for k, v in values.items() if v}],
            output="screen",
            on_exit=stop_if_failed,
            sigterm_timeout="60" if name == "gpr_mosaicker" else "5",  # it writes its last tiles
        )

    radar_nodes = [] if gpr_only else ["pipeline"] if on["composed"] else PROCESSING
    actions = [node(name) for name in radar_nodes]
    if on["gpr"] or gpr_only:
        # A made-up road must never join the mosaic of a real one.
        apart = f"gpr_mosaic_{source}" if source in ("simulator", "gpr_simulator") else ""
        actions.append(node("gpr_mosaicker", output=given["gpr_output"] or apart))
    if source:
        playing = {"source": source, "loop": on["loop"], "simulate_gpr": on["gpr"]}
        # The converter, despeckler and odometry take raw scans, and so may the edge mapper.
        raw_takers = 3 if on["fused"] or sets_fused(params_file) else 4
        actions.append(node("player", **playing, wait_for_nodes=1 if gpr_only else raw_takers))
    if on["publish_tf"]:
        frames = ["--frame-id", "base_link", "--child-frame-id", "radar"]
        actions.append(
            Node(package="tf2_ros", executable="static_transform_publisher", arguments=frames)
        )
    if on["rviz"]:
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"],
                arguments=["-d", str(CONFIG / "pipeline.rviz"), *["-f", "gpr_map"] * gpr_only],
                parameters=[{"use_sim_time": on["use_sim_time"]}],
            )
        )
    return actions


def generate_launch_description():
    texts = {**TEXTS, **{name: ("", about) for name, about in OVERRIDES.items()}}
    arguments = [
        DeclareLaunchArgument(
            name,
            default_value=default,
            description=about,
            choices=["true", "false", "True", "False"] if name in SWITCHES else None,
        )
        for name, (default, about) in {**texts, **SWITCHES}.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
