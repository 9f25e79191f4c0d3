"""Which device a setting stands for, once it has shown that it can compute."""

import logging
import warnings
from typing import NamedTuple

import torch

from radar_despeckle.errors import RadarError

log = logging.getLogger(__name__)


class Choice(NamedTuple):
    device: torch.device
    reason: str = ""  # why `auto` passed over a GPU


def choose_device(name: str) -> Choice:
    """The device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    cpu = torch.device("cpu")
    if name == "cpu":
        return Choice(cpu)
    device = torch.device("cuda" if name == "auto" else name)
    # Torch warns, at length, of a GPU that it has no kernels for. The fault says so in one line.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        count = torch.cuda.device_count()
        present = (device.index or 0) < count
        fault = fault_of(device) if present else ""
    if present and not fault:
        return Choice(device)
    if name != "auto":
        absence = f"sees {count} CUDA devices" if torch.version.cuda else "was built without CUDA"
        cause = fault or f"torch {torch.__version__} {absence}"
        raise RadarError(f"device {name} is not available: {cause}")
    if fault:
        log.warning("device auto: passing over the GPU: %s", fault)
    return Choice(cpu, fault)


def fault_of(device: torch.device) -> str:
    """Why the simplest of kernels does not run on `device`, or "" if it does."""
    try:
        torch.ones(4, device=device).sum().item()
    except Exception as error:  # whose type depends on how far CUDA got
        return f"torch {torch.__version__} cannot run on {describe(device)}: {first_line(error)}"
    return ""


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native. Emulated, it is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    onednn = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    return bool(native and onednn and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def describe(device: torch.device) -> str:
    """With the GPU's name and architecture, if the driver can tell them."""
    try:
        gpu = torch.cuda.get_device_properties(device)
    except Exception:
        return str(device)
    return f"{device} ({gpu.name}, sm_{gpu.major}{gpu.minor})"


def first_line(error: Exception) -> str:
    """CUDA's errors go on with several lines of advice on debugging."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
