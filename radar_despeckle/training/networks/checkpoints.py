"""Unfinished training on disk: weights, optimiser state and step, in one safetensors file."""

import json
from collections import defaultdict
from pathlib import Path

from safetensors.torch import save
from torch import Tensor
from torch.optim import Optimizer

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.networks.layers import Network
from radar_despeckle.networks.tensor_files import open_tensors
from radar_despeckle.training.networks.recipe import Recipe

CHECKPOINT_VERSION = 1


def save_checkpoint(
    path: Path, recipe: Recipe, network: Network, optimiser: Optimizer, step: int
) -> None:
    tensors = {f"network/{name}": weight for name, weight in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    metadata = {
        "checkpoint_version": str(CHECKPOINT_VERSION),
        "recipe": json.dumps(recipe.values()),
        "step": str(step),
    }
    with atomic_output(path) as draft:
        draft.write_bytes(save({k: v.contiguous().cpu() for k, v in tensors.items()}, metadata))


def restore_checkpoint(path: Path, recipe: Recipe, network: Network, optimiser: Optimizer) -> int:
    """Put `network` and `optimiser` back as they were, and return the number of steps done."""
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    with open_tensors(path, "pt", "checkpoint", CHECKPOINT_VERSION, "checkpoint_version") as file:
        metadata = file.metadata()
        for key in file.keys():  # noqa: SIM118
            part, _, name = key.partition("/")
            parts[part][name] = file.get_tensor(key).clone()
    wanted = recipe.values()
    for name, value in json.loads(metadata["recipe"]).items():
        if wanted.get(name, value) != value:
            raise RadarError(
                f"the checkpoint {path} was made with {name} = {value!r}, not {wanted[name]!r}"
            )
    network.load_state_dict(parts.pop("network"))
    state = {int(index): values for index, values in parts.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(metadata["step"])
