"""`radar-despeckle check`. It imports nothing up here that may be what is broken."""

import os
import platform
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec

import click

from radar_despeckle.errors import RadarError, one_line

_REQUIRED = "numpy", "cv2", "pydantic", "rosbags", "safetensors", "torch"
_OPTIONAL = "scipy", "numba", "rasterio", "pyproj", "triton", "onnxruntime", "rclpy"
_ROS_VARIABLES = (
    "ROS_DISTRO",
    "ROS_DOMAIN_ID",
    "ROS_LOCALHOST_ONLY",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
)


@click.command("check")
def command() -> None:
    """Test this installation, and print what a bug report needs.

    That is versions, ROS, and each device's time for a scan and its difference from plain fp32
    on the CPU. The exit status is 1 if anything that is installed fails.
    """
    _show("radar_despeckle", _version("radar_despeckle"))
    _show("Python", f"{platform.python_version()} on {platform.platform()}")
    failed = [name for name in (*_REQUIRED, *_OPTIONAL) if not _show_library(name)]
    if find_spec("rclpy") and "rclpy" not in failed:
        failed += _show_ros()
    if not set(failed) & set(_REQUIRED):
        failed += _show_devices()
    if failed:
        raise RadarError(f"failed: {', '.join(failed)}")


def _show(subject: str, text: object, works: bool = True) -> None:
    click.echo(f"{subject:<34} {'' if works else 'FAILED: '}{text}")


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "of unknown version"


def _show_library(name: str) -> bool:
    if name in _OPTIONAL and not find_spec(name):
        _show(name, "not installed")
        return True
    try:
        module = import_module(name)
    except Exception as error:
        _show(name, one_line(error), works=False)
        return False
    _show(name, getattr(module, "__version__", None) or _version(name))
    return True


def _show_ros() -> list[str]:
    for name in _ROS_VARIABLES:
        _show(name, os.environ.get(name, "not set"))
    try:
        from radar_despeckle.nodes._base.runner import middleware

        _show("middleware", middleware())
    except Exception as error:
        _show("middleware", one_line(error), works=False)
        return ["middleware"]
    return []


def _show_devices() -> list[str]:
    import torch

    from radar_despeckle.evaluation.devices import device_outcomes
    from radar_despeckle.networks.devices import describe

    gpus = [describe(torch.device("cuda", index)) for index in range(torch.cuda.device_count())]
    _show("CPU", f"{torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads")
    _show(
        "CUDA", " ".join([torch.version.cuda or "not in this torch", *torch.cuda.get_arch_list()])
    )
    _show("GPUs", ", ".join(gpus) or "none")
    failed = []
    for outcome in device_outcomes():
        _show(*outcome)
        if not outcome.works:
            failed.append(outcome.subject)
    return failed
