"""Keeps the kernel's page faults out of the time of each image."""

import ctypes
import os

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_allocators() -> None:
    """Changes the whole process, so only programs call it: before torch makes a tensor."""
    # glibc hands freed images back to the kernel, and each scan then faults them in again, which
    # takes longer than the work. Have it keep blocks of up to 32 MiB, the most that it allows.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 192 * 2**20)
    # Larger ones get huge pages, as numpy's do. Torch reads this when it makes its first tensor.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
