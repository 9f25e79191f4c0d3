"""SP-Net and DGGNet, their weights, and how they run on each device."""

import os

# Huge pages for torch's large buffers: faulting in small ones takes over half of a large image's
# time. Torch reads this when it makes its first tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
