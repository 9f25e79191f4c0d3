"""Everything that decides how a network is trained. Reading it does not import torch."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from ruamel.yaml import YAML, YAMLError

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.navtech.settings import NetworkSettings
from radar_despeckle.settings import Settings

BUNDLED = Path(__file__).parent / "recipes"


def _count(default: int, least: int, most: int, description: str) -> Any:
    return Field(default=default, ge=least, le=most, description=description)


def _amount(default: float, most: float, description: str) -> Any:
    return Field(default=default, ge=0, le=most, description=description)


class ArchitectureSettings(Settings):
    network: Literal["spnet", "dggnet"] = Field(default="spnet", description="The network.")
    start_from: str = Field(
        default="", description="A model to carry on from. Its architecture is then used."
    )
    fold: int = _count(2, 1, 8, "Pixels a side that share a feature vector.")
    outer: int = _count(16, 4, 512, "SP-Net: channels of the encoder and decoder.")
    inner: int = _count(32, 4, 512, "SP-Net: channels of the cascades.")
    cascades: int = _count(1, 0, 32, "SP-Net: cascades of RCAB, context block and CBAM.")
    refine: int = _count(0, 0, 32, "SP-Net: RCABs in the encoder, and in the decoder.")
    prior: Literal["both", "masked", "regions", "none"] = Field(
        default="both",
        description="SP-Net's input: the image and its Otsu-masked copy, that copy alone, "
        "the image and the mask of its local mean, or the image alone.",
    )
    widths: str = Field(
        default="16 24 32",
        pattern=r"^[1-9][0-9]{0,2}( [1-9][0-9]{0,2}){1,5}$",
        description="DGGNet: channels at each level, the last a multiple of 4.",
    )
    blocks: int = _count(1, 0, 32, "DGGNet: residual blocks at each level.")
    logarithm: bool = Field(default=False, description="Give the network the logarithm too.")
    keep_peaks: bool = Field(
        default=False, description="Leave the peaks of strong reflectors as they were measured."
    )
    without: str = Field(
        default="",
        description="Blocks to leave out: rcab, context or cbam of SP-Net; "
        "context, gradient or attention of DGGNet.",
    )


class DataSettings(Settings):
    data: Literal["images", "simulated"] = Field(
        default="images", description="Clean images that get speckle, or simulated Navtech scans."
    )
    fewest_looks: int = _count(1, 1, 64, "Images: looks of the strongest speckle.")
    most_looks: int = _count(20, 1, 64, "Images: looks of the weakest speckle.")
    correlated: float = _amount(0.0, 1, "Images: share with point-spread speckle.")
    eight_bit: float = _amount(0.0, 1, "Images: share clipped and rounded to 8 bits.")
    varied: float = _amount(0.0, 1, "Images: share with a random scale, gamma and brightness.")
    scenes: int = _count(600, 1, 100_000, "Simulated: scenes, which take 1.8 MB each.")
    odd_noise: float = _amount(0.0, 1, "Simulated: share with noise unlike the simulator's.")
    faint_targets: float = _amount(0.0, 200, "Simulated: faint targets added to 10,000 cells.")
    flat_below: float = _amount(0.0, 50, "Simulated: counts of floor ripple to take for noise.")


class LossSettings(Settings):
    tv_weight: float = _amount(2e-4, 1e3, "SP-Net: weight of total variation.")
    tv_summed: bool = Field(
        default=False, description="SP-Net: sum total variation over 256 x 256 pixels."
    )
    beta_weight: float = _amount(0.1, 1e3, "SP-Net: weight of edge correlation.")
    gradient_weight: float = _amount(0.2, 1e3, "DGGNet: weight of the gradient map's error.")
    ftv_weight: float = _amount(0.02, 1e3, "DGGNet: weight of fractional total variation.")
    ftv_order: float = _amount(1.2, 2, "DGGNet: order of the fractional derivative.")


class Recipe(Settings):
    """What is trained, on what and to what end, and then the schedule."""

    architecture: ArchitectureSettings = ArchitectureSettings()
    examples: DataSettings = DataSettings()
    loss: LossSettings = LossSettings()
    steps: int = _count(2000, 1, 100_000_000, "Optimiser steps.")
    stop_after: int = _count(0, 0, 100_000_000, "End a first stage at this step. 0 runs them all.")
    batch: int = _count(8, 1, 4096, "Patches a step.")
    patch: int = _count(64, 32, 4096, "Side of a patch, in pixels.")
    final_share: float = _amount(0.0, 1, "Share of the steps, at the end, on final patches.")
    final_batch: int = _count(4, 1, 4096, "Patches a final step.")
    final_patch: int = _count(128, 32, 4096, "Side of a final patch. Attention pools over it.")
    optimiser: Literal["soap", "adam"] = Field(
        default="soap", description="SOAP needs several times fewer steps than the papers' Adam."
    )
    learning_rate: float = Field(default=3e-3, gt=0, le=1, description="The highest rate.")
    weight_decay: float = _amount(0.0, 1, "Decoupled weight decay.")
    warm_up: float = _amount(0.02, 1, "Share of the steps over which the rate rises.")
    decay: Literal["linear", "cosine", "none"] = Field(
        default="linear", description="How the rate then falls to a hundredth."
    )
    seed: int = _count(0, 0, 2**31 - 1, "Seed of the weights, patches and noise.")

    @property
    def last_step(self) -> int:
        return min(self.stop_after or self.steps, self.steps)


class RunSettings(Settings):
    """Where and for how long a recipe runs."""

    device: str = NetworkSettings.field("device")
    precision: Literal["auto", "fp32"] = NetworkSettings.field("precision")
    minutes: float = _amount(0.0, 1e6, "Stop after this long, leaving a checkpoint. 0 never does.")
    workers: int = _count(0, 0, 256, "Processes that make batches. A GPU needs several.")


class AdaptationSettings(Settings):
    device: str = RunSettings.field("device")
    precision: Literal["auto", "fp32"] = RunSettings.field("precision")
    minutes: float = _amount(0.0, 1e6, "Stop training after this long. 0 never does.")
    workers: int = RunSettings.field("workers")
    model: str = Field(default="spnet-navtech", description="The SP-Net or DGGNet to start from.")
    steps: int = _count(1500, 1, 100_000_000, "Optimiser steps.")
    scans: int = _count(50, 1, 2000, "Most scans to measure noise in, spread over the recording.")
    scenes: int = _count(150, 1, 100_000, "Scenes to simulate with that noise.")
    seed: int = _count(0, 0, 2**31 - 1, "Seed of the patches.")


def bundled_recipes() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def load_recipe(recipe: str, **changes: Any) -> Recipe:
    """The recipe that a bundled name or a YAML file's path stands for, with `changes`."""
    bundled = bundled_recipes()
    path = BUNDLED / f"{recipe}.yaml" if recipe in bundled else Path(recipe).expanduser()
    if not path.is_file():
        raise RadarError(f"recipe '{recipe}' is neither a file nor one of {', '.join(bundled)}")
    try:
        values = YAML(typ="safe", pure=True).load(path)
    except YAMLError as error:
        raise RadarError(f"recipe {path} is not valid YAML: {one_line(error)}") from None
    if not isinstance(values, dict):
        raise RadarError(f"recipe {path} must hold lines of the form 'setting: value'")
    return Recipe(**{str(name): value for name, value in values.items()} | changes)
