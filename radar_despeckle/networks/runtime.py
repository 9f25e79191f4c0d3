"""Runs a function of a batch of one, such as a network, in the fastest way that its device has."""

import logging
import threading
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.networks.layers import Network

Forward = Callable[[Tensor], Tensor]
log = logging.getLogger(__name__)
# Callers share buffers, and nothing may synchronise the device while any graph is being captured.
_cuda_lock = threading.Lock()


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

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self._forward(torch.from_numpy(image)[None, None])[0, 0].numpy()


class CudaRuntime:
    """Replays a CUDA graph between pinned buffers, once a shape has come twice in a row.

    A stream has one shape, so it gets the graph. A folder of odd sizes is not worth capturing.
    """

    def __init__(self, forward: Forward, device: torch.device) -> None:
        self._forward, self._device = forward, device
        self._last: tuple[object, ...] = ()
        self._graph: _Graph | None = None

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        with _cuda_lock, torch.cuda.device(self._device):
            kind = image.shape, image.dtype
            repeated, self._last = kind == self._last, kind
            if self._graph is None or self._graph.kind != kind:
                batch = torch.from_numpy(image)[None, None].cuda()
                if not repeated:
                    return self._forward(batch)[0, 0].cpu().numpy()
                self._graph = None  # free the old graph's memory first
                self._graph = _Graph(self._forward, batch, kind)
            return self._graph(image)


class _Graph:
    def __init__(self, forward: Forward, batch: Tensor, kind: tuple[object, ...]) -> None:
        self.kind, self._input = kind, batch
        self._forward = forward  # the graph points into its weights
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # cuDNN and cuBLAS must set up before the capture
            for _ in range(3):
                forward(self._input)
        torch.cuda.current_stream().wait_stream(stream)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._output = forward(self._input)
        self._sent, self._received = (
            torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
            for tensor in (self._input, self._output)
        )

    def __call__(self, image: np.ndarray) -> np.ndarray:
        self._sent.numpy()[0, 0] = image
        self._input.copy_(self._sent, non_blocking=True)
        self._graph.replay()
        self._received.copy_(self._output, non_blocking=True)
        torch.cuda.current_stream().synchronize()
        return self._received.numpy()[0, 0].copy()


def runtime_for(forward: Forward, device: torch.device) -> CpuRuntime | CudaRuntime:
    return CudaRuntime(forward, device) if device.type == "cuda" else CpuRuntime(forward)


def make_runtime(
    network: Network, forward: Forward, device: torch.device, reduced: bool, fused: bool = False
) -> CpuRuntime | CudaRuntime:
    """Move `network` to `device`, and return what runs its method `forward` there.

    `fused` makes a few kernels of the many small ones in the attention blocks and the prior.
    """
    dtype = torch.float16 if device.type == "cuda" and reduced else torch.float32
    network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return runtime_for(_compiled(forward) if fused else forward, device)


def _compiled(forward: Forward) -> Forward:
    from torch._dynamo.exc import BackendCompilerFailed

    compiled = torch.compile(forward, dynamic=False)

    def run(batch: Tensor) -> Tensor:
        try:
            return compiled(batch)
        except BackendCompilerFailed as error:
            cause = one_line(error.inner_exception)
            raise RadarError(f"fuse_kernels: cannot compile the network: {cause}") from None

    return run
