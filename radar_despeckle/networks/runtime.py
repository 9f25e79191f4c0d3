"""The ways to run a function of a batch of one, such as a network, from array to array."""

import copy
import threading
from collections.abc import Callable
from contextlib import nullcontext
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.networks.layers import Forward, Network, freeze
from radar_despeckle.networks.tf32 import without_tf32
from radar_despeckle.networks.tiles import Tiled

Runtime = Callable[[np.ndarray], np.ndarray]
# Callers share buffers, and nothing may synchronise the device while any graph is being captured.
_cuda_lock = threading.Lock()
_graphs: "WeakSet[_Graph]" = WeakSet()
_POOLED_STREAMS = 32  # that `torch.cuda.Stream()` hands out in turn


class CpuRuntime:
    """Straight on the caller's memory."""

    def __init__(self, forward: Forward) -> None:
        self._forward = forward

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self._forward(torch.from_numpy(image)[None, None])[0, 0].numpy()


class EagerRuntime:
    """Copies to the device, launches each kernel in turn, and copies back."""

    def __init__(self, forward: Forward, device: torch.device, strict_fp32: bool = False) -> None:
        self._forward, self._device = forward, device
        self._precision = without_tf32 if strict_fp32 else nullcontext

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        with _cuda_lock, self._precision():
            return self._run(image)

    def _run(self, image: np.ndarray) -> np.ndarray:
        return self._forward(self._batch(image))[0, 0].cpu().numpy()

    def _batch(self, image: np.ndarray) -> Tensor:
        return torch.from_numpy(image)[None, None].to(self._device)


class GraphRuntime(EagerRuntime):
    """Replays a CUDA graph between pinned buffers, once a shape has come twice in a row.

    A radar has one shape, so it gets the graph. A folder of odd sizes is not worth capturing.
    """

    _last_shape: tuple[int, ...] = ()
    _graph: "_Graph | None" = None

    def _run(self, image: np.ndarray) -> np.ndarray:
        repeated, self._last_shape = image.shape == self._last_shape, image.shape
        with torch.cuda.device(self._device):
            if repeated and not (self._graph and self._graph.shape == image.shape):
                self._graph = None  # free the old graph's memory first
                if (stream := _stream_without_graph()) is not None:
                    self._graph = _Graph(self._forward, self._batch(image), stream)
            if self._graph and self._graph.shape == image.shape:
                return self._graph(image)
            return super()._run(image)


def _stream_without_graph() -> "torch.cuda.Stream | None":
    """Destroying a graph frees its stream's cuBLAS workspace, so no two graphs may share one.

    See https://github.com/pytorch/pytorch/issues/193402.
    """
    taken = {graph.stream for graph in _graphs}
    streams = (torch.cuda.Stream() for _ in range(_POOLED_STREAMS))
    return next((stream for stream in streams if stream not in taken), None)


class _Graph:
    def __init__(self, forward: Forward, batch: Tensor, stream: "torch.cuda.Stream") -> None:
        self.shape, self.stream, self._input = tuple(batch.shape[2:]), stream, batch
        self._forward = forward  # the graph points into its weights
        _graphs.add(self)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # cuDNN and cuBLAS must set up before the capture
            for _ in range(3):
                forward(self._input)
        torch.cuda.current_stream().wait_stream(stream)
        self._graph = torch.cuda.CUDAGraph()
        capture = torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local")
        with torch.cuda.stream(stream), capture:  # a failed capture leaves its stream current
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


def make_runtime(
    network: Network,
    forward: Forward,
    device: torch.device,
    reduced: bool,
    fused: bool = False,
    graphs: bool = True,
) -> Runtime:
    """What runs `forward`, a method of `network`, on a copy of it on `device`.

    `reduced` is fp16 on a GPU, and bfloat16 on the CPU. `fused` makes a few kernels of the many
    small ones in the attention blocks and the prior.
    """
    network, forward = copy.deepcopy((network, forward))
    half = torch.bfloat16 if device.type == "cpu" else torch.float16
    dtype = half if reduced else torch.float32
    network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if not fused:  # which folds the weights' arithmetic into its own kernels
        freeze(network)
    whole, tiled = _compiled(forward) if fused else forward, Tiled(network, forward)

    def any_size(batch: Tensor) -> Tensor:
        return whole(batch) if batch.numel() <= tiled.tile_pixels else tiled(batch)

    if device.type == "cpu":
        return CpuRuntime(any_size)
    return (GraphRuntime if graphs else EagerRuntime)(any_size, device, strict_fp32=not reduced)


def _compiled(forward: Forward) -> Forward:
    from torch._dynamo.exc import TorchDynamoException

    compiled = torch.compile(forward, dynamic=False)

    def run(batch: Tensor) -> Tensor:
        try:
            return compiled(batch)
        except TorchDynamoException as error:  # such as no compiler, no Triton or too old a GPU
            cause = one_line(getattr(error, "inner_exception", error))
            raise RadarError(f"fuse_kernels: cannot compile the network: {cause}") from None

    return run
