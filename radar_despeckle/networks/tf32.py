"""TF32, the 10-bit mantissa that torch lets CUDA's fp32 convolutions use by default."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from torch.backends import cuda, cudnn


@contextmanager
def without_tf32() -> Iterator[None]:
    """The switches belong to the whole process, so they are put back afterwards."""
    switches: list[tuple[Any, str, object, object]]
    if conv := getattr(cudnn, "conv", None):  # from torch 2.9, where reading the old ones may raise
        switches = [(owner, "fp32_precision", "tf32", "ieee") for owner in (conv, cuda.matmul)]
    else:
        switches = [(owner, "allow_tf32", True, False) for owner in (cudnn, cuda.matmul)]
    with ExitStack() as restore:
        for owner, name, on, off in switches:
            if getattr(owner, name) == on:
                setattr(owner, name, off)
                restore.callback(setattr, owner, name, on)
        yield
