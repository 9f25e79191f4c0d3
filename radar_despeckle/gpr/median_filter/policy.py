"""The learned filter's policy on disk: its Q-network's weights, and the table compiled from them.

Pixels have few enough states to ask the network about each one once. Filtering only looks the
answer up, so it is exact and needs no torch.
"""

import base64
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from radar_despeckle.errors import RadarError
from radar_despeckle.gpr.median_filter import pixel_states
from radar_despeckle.gpr.median_filter.window_medians import WINDOWS
from radar_despeckle.networks.tensor_files import open_tensors

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "weights" / "median.safetensors"
ACTIONS = np.array([0, *WINDOWS], np.uint8)
"""The side of the window that each action takes; 0 keeps the pixel."""

_KIND = "median-policy"
_TABLE = "windows"


def policy_bytes(table: np.ndarray, weights: Mapping[str, np.ndarray], recipe: str) -> bytes:
    metadata = {"format_version": str(FORMAT_VERSION), "network": _KIND, "recipe": recipe}
    return save({**weights, _TABLE: table.reshape(pixel_states.SHAPE)}, metadata)


def load_table(policy: Path | str = "") -> np.ndarray:
    """The window for each state. An empty path stands for the bundled policy."""
    path = Path(policy).expanduser() if policy else BUNDLED
    with open_tensors(path, "np", "policy", FORMAT_VERSION) as file:
        metadata = file.metadata()
        table = file.get_tensor(_TABLE) if metadata.get("network") == _KIND else None
    if table is None:
        raise RadarError(f"{path} is not a policy made by `radar-despeckle train median`")
    return _checked(table, pixel_states.SHAPE, f"policy {path}")


def table_to_text(table: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(table.tobytes())).decode()


def table_from_text(text: str) -> np.ndarray:
    table = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
    return _checked(table, (pixel_states.COUNT,), "the stored policy")


def _checked(table: np.ndarray, shape: tuple[int, ...], name: str) -> np.ndarray:
    if table.shape != shape or not np.isin(table, ACTIONS).all():
        raise RadarError(f"{name} is damaged: it does not give each state a window")
    return table.astype(np.uint8).ravel()
