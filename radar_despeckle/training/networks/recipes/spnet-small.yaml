# The baseline of SP-Net's ablation.
network: spnet
outer: 16
inner: 32
cascades: 1
refine: 0
steps: 600
learning_rate: 0.008
