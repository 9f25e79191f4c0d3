"""The settings for training and measuring the GPR median filter."""

from pydantic import Field

from radar_despeckle.settings import Settings


class MedianRecipe(Settings):
    """The defaults made the bundled policy."""

    roads: int = Field(
        default=24,
        ge=1,
        le=200,
        description="Simulated roads to train on. A quarter as many validate.",
    )
    slices_per_road: int = Field(
        default=250,
        ge=8,
        le=1000,
        description="Noisy slices of 96 x 96 cells taken from each road.",
    )
    epochs: int = Field(
        default=2500,
        ge=1,
        le=100_000,
        description="Rounds of acting on pixels, then learning from replay.",
    )
    updates: int = Field(default=100, ge=1, le=10_000, description="Batches learned in an epoch.")
    batch: int = Field(default=64, ge=1, le=65_536, description="Transitions in a batch.")
    learning_rate: float = Field(default=1e-4, gt=0, le=1, description="Adam's step size.")
    discount: float = Field(
        default=0.95, ge=0, lt=1, description="The weight of the next pixel's value."
    )
    epsilon_decay: float = Field(
        default=0.995,
        gt=0,
        le=1,
        description="The share of random actions falls by this each epoch, from 1.",
    )
    least_epsilon: float = Field(
        default=0.01, ge=0, le=1, description="Where that share stops falling."
    )
    target_renewal: int = Field(
        default=10, ge=1, description="Epochs between copies of the network to the target network."
    )
    replay: int = Field(
        default=4_000_000,
        ge=10_000,
        le=10**8,
        description="Transitions that the replay memory holds.",
    )
    seed: int = Field(
        default=0, ge=0, lt=2**32, description="Seeds the noise, the network and its choices."
    )
