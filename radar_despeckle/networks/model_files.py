"""Models on disk: safetensors files whose metadata says how to build the network."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from radar_despeckle.errors import RadarError
from radar_despeckle.networks.dggnet import DGGNet
from radar_despeckle.networks.layers import Network
from radar_despeckle.networks.spnet import SPNet
from radar_despeckle.networks.tensor_files import open_tensors

FORMAT_VERSION = 1
_WEIGHTLESS_BLOCKS = 32  # cascades, which an ablation may leave empty
BUNDLED = Path(__file__).parent / "weights"
NETWORKS: dict[str, type[Network]] = {"spnet": SPNet, "dggnet": DGGNet}


def bundled_models() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.safetensors"))


def model_bytes(network: Network, **notes: str) -> bytes:
    """The contents of a model file for `network`, with `notes` on where it came from."""
    metadata = {
        **notes,
        "format_version": str(FORMAT_VERSION),
        "network": next(name for name, kind in NETWORKS.items() if type(network) is kind),
        "architecture": json.dumps(network.architecture),
    }
    return save({k: v.contiguous().cpu() for k, v in network.state_dict().items()}, metadata)


def load_model(model: str) -> Network:
    """The fp32 network that a bundled model's name, or a path, stands for."""
    bundled = bundled_models()
    path = BUNDLED / f"{model}.safetensors" if model in bundled else Path(model).expanduser()
    if not path.is_file():
        raise RadarError(f"model '{model}' is neither a file nor one of {', '.join(bundled)}")
    with open_tensors(path, "pt", "model", FORMAT_VERSION) as file:
        metadata = file.metadata()
        # Copied, since a tensor that maps the file would crash us when the file is rewritten.
        names = file.keys()
        weights = {name: file.get_tensor(name).to(torch.float32, copy=True) for name in names}
    if metadata.get("network") not in NETWORKS:
        raise RadarError(f"model {path} does not say that it is an SP-Net or a DGGNet")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise RadarError(f"model {path} holds NaN or infinite weights")
    try:
        architecture = dict(json.loads(metadata["architecture"]))
        if _repeated_blocks(architecture) > len(weights) + _WEIGHTLESS_BLOCKS:
            raise ValueError  # before building them, which could take hours
        with torch.device("meta"):  # allocates nothing, whatever size the file claims
            network = NETWORKS[metadata["network"]](**architecture)
        network.load_state_dict(weights, assign=True)
    except (ArithmeticError, LookupError, TypeError, ValueError, RuntimeError):
        raise RadarError(f"model {path} has weights that do not fit its architecture") from None
    return network.eval()


def _repeated_blocks(architecture: dict[str, Any]) -> int:
    """How many blocks of one kind it asks for, at most."""
    levels = len(architecture.get("widths", ()))
    counts = (architecture.get(name, 0) for name in ("cascades", "refine"))
    return max(*counts, levels, levels * int(architecture.get("blocks", 0)))
