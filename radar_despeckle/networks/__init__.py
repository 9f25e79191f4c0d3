"""SP-Net and DGGNet, their weights, and how they run on each device."""
