"""Keeps the kernel's page faults out of the time of each image."""

import os

import numpy as np


def tune_allocators() -> None:
    """Changes the whole process, so only programs call it: before torch makes a tensor."""
    # glibc hands freed images back to the kernel, and each scan then faults them in again, which
    # takes longer than the work. Once it has seen a block this large freed, it keeps smaller ones.
    np.empty(31 * 2**20, np.uint8)
    # Larger ones get huge pages, as numpy's do. Torch reads this when it makes its first tensor.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
