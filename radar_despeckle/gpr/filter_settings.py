"""The settings of the median filter and the crack finder."""

from pydantic import Field

from radar_despeckle.settings import Settings


class PolicySettings(Settings):
    median_policy: str = Field(
        default="", description="A policy file from `train median`. Empty takes the bundled one."
    )


class CrackSettings(Settings):
    min_crack_length: float = Field(
        default=0.6, ge=0.3, le=100, description="Metres. Shorter cracks are not reported."
    )
    min_crack_confidence: float = Field(
        default=0.5, ge=0, le=1, description="Cracks of less confidence are not reported."
    )


class InspectionSettings(CrackSettings, PolicySettings):
    median_filter: bool = Field(
        default=True, description="Clean the slices with the learned adaptive median filter."
    )
    find_cracks: bool = Field(
        default=True, description="List the transverse cracks in cracks.geojson."
    )
