# DGGNet as printed: 100 epochs of 880 patches. The paper gives neither the layer widths, nor the
# fractional order, nor enough to rebuild its noise.
network: dggnet
fold: 1
widths: 32 64 96 128
blocks: 2
correlated: 1
ftv_weight: 0.1
steps: 11000
batch: 8
patch: 128
optimiser: adam
learning_rate: 0.0001
warm_up: 0.03
decay: cosine
