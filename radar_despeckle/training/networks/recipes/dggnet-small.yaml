# The baseline of DGGNet's ablation.
network: dggnet
widths: 16 24 32
blocks: 1
correlated: 1
ftv_weight: 0.1
steps: 600
learning_rate: 0.008
