"""The settings of the pipelines that run a network. Reading them does not import torch."""

from copy import copy
from typing import Any, Literal

from pydantic import Field

from radar_despeckle.navtech.settings import SensorSettings
from radar_despeckle.settings import Settings


class NetworkSettings(SensorSettings):
    device: str = Field(
        default="auto",
        pattern=r"^(auto|cpu|cuda(:(0|[1-9][0-9]?))?)$",
        description="auto, cpu, cuda or cuda:N. auto takes CUDA if it works.",
    )
    precision: Literal["auto", "fp32"] = Field(
        default="auto", description="auto uses 16-bit floats where the device is faster with them."
    )
    fuse_kernels: bool = Field(
        default=False,
        description="Compile the networks for each scan size. Slow to start, and needs a compiler.",
    )


class DespecklerSettings(NetworkSettings):
    model: str = Field(
        default="", description="A bundled model's name or a path. Empty takes the sensor's SP-Net."
    )


class EdgeSettings(Settings):
    edge_gain: float = Field(
        default=3.0, gt=0, le=100, description="Output counts for each count of gradient."
    )


class EdgeMapperSettings(EdgeSettings, NetworkSettings):
    model: str = Field(
        default="", description="A bundled DGGNet's name or a path. Empty takes the sensor's."
    )


def as_for_inference(name: str) -> Any:
    return copy(NetworkSettings.model_fields[name])
