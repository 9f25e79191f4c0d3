"""Runs a network on one float32 image, in the fastest way that its device has."""

import logging
import threading
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from radar_despeckle.errors import RadarError
from radar_despeckle.networks.layers import Network

Forward = Callable[[Tensor], Tensor]
log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """The device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
        log.info("device auto: using %s", name)
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        reason = f"sees {count} CUDA devices" if torch.version.cuda else "was built without CUDA"
        raise RadarError(f"device {name} is not available: torch {torch.__version__} {reason}")
    return device


class CpuRuntime:
    """Channels-last fp32, straight on the caller's memory."""

    def __init__(self, forward: Forward) -> None:
        self._forward = forward
        # glibc hands freed feature maps back to the kernel, and each scan then faults them in
        # again, which doubles its time. Once it has seen a block this large freed, it keeps them.
        np.empty(31 * 2**20, np.uint8)

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self._forward(torch.from_numpy(image)[None, None])[0, 0].numpy()


class CudaRuntime:
    """Replays a CUDA graph between pinned buffers, once a shape has come twice in a row.

    A stream has one shape, so it gets the graph. A folder of odd sizes is not worth capturing.
    """

    def __init__(self, forward: Forward, device: torch.device) -> None:
        self._forward, self._device = forward, device
        self._lock = threading.Lock()  # callers share the buffers
        self._shape: tuple[int, ...] = ()
        self._graph: _Graph | None = None

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        with self._lock, torch.cuda.device(self._device):
            repeated, self._shape = image.shape == self._shape, image.shape
            if self._graph is None or self._graph.shape != image.shape:
                if not repeated:
                    batch = torch.from_numpy(image)[None, None].cuda()
                    return self._forward(batch)[0, 0].cpu().numpy()
                self._graph = None  # free the old graph's memory first
                self._graph = _Graph(self._forward, image.shape)
            return self._graph(image)


class _Graph:
    def __init__(self, forward: Forward, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._forward = forward  # the graph points into its weights
        self._host = torch.empty(shape, dtype=torch.float32, pin_memory=True)
        self._input = torch.zeros(1, 1, *shape, dtype=torch.float32, device="cuda")
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # cuDNN and cuBLAS must set up before the capture
            for _ in range(3):
                forward(self._input)
        torch.cuda.current_stream().wait_stream(stream)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._output = forward(self._input)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        self._host.numpy()[:] = image
        self._input[0, 0].copy_(self._host, non_blocking=True)
        self._graph.replay()
        self._host.copy_(self._output[0, 0], non_blocking=True)
        torch.cuda.current_stream().synchronize()
        return self._host.numpy().copy()


def make_runtime(
    network: Network, forward: Forward, device: torch.device, reduced: bool
) -> CpuRuntime | CudaRuntime:
    """Move `network` to `device`, and return what runs its method `forward` there."""
    on_cuda = device.type == "cuda"
    dtype = torch.float16 if on_cuda and reduced else torch.float32
    network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return CudaRuntime(forward, device) if on_cuda else CpuRuntime(forward)
