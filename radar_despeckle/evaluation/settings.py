"""The settings of `evaluate`. Reading them does not import torch."""

from pydantic import Field

from radar_despeckle.gpr.settings import CrackSettings, InspectionSettings
from radar_despeckle.navtech.settings import NetworkSettings, SensorSettings
from radar_despeckle.settings import Settings


class ComparisonSettings(Settings):
    model: str = Field(
        default="", description="A bundled model's name or a path. Empty takes the usual one."
    )
    device: str = NetworkSettings.field("device")
    filters: str = Field(
        default="all",
        description="Filters to compare with: all, none, or some of gaussian lee srad nlm bm3d.",
    )
    limit: int = Field(
        default=0,
        ge=0,
        le=10_000,
        description="Use the first this many. 0 takes every image, or 20 scans.",
    )


class SpeckleSettings(Settings):
    comparison: ComparisonSettings = ComparisonSettings()
    looks: int = Field(default=4, ge=1, le=64, description="Looks of the speckle put on images.")
    spread: float = Field(
        default=0.0,
        ge=0,
        le=10,
        description="Sigma, in pixels, of the point-spread function that correlates the speckle.",
    )
    eight_bit: bool = Field(default=False, description="Clip and round noisy images to 8 bits.")


class DriveSettings(Settings):
    radar: SensorSettings = SensorSettings()
    model: str = ComparisonSettings.field("model")
    device: str = NetworkSettings.field("device")
    limit: int = Field(default=0, ge=0, description="Use the first this many scans. 0 takes all.")


class GprEvaluationSettings(Settings):
    median_policy: str = InspectionSettings.field("median_policy")
    cracks: CrackSettings = CrackSettings()
    slices: int = Field(
        default=48, ge=1, le=500, description="Slices of 512 x 512 cells to measure PSNR on."
    )
    roads: int = Field(
        default=20, ge=1, le=1000, description="Roads of 30 m to look for cracks in."
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seeds the noise.")
