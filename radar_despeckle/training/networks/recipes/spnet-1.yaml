# The first of three stages of the general SP-Net: one model for any number of looks.
network: spnet
fold: 2
outer: 48
inner: 64
cascades: 2
refine: 2
logarithm: true
data: images
correlated: 0.12
eight_bit: 0.25
varied: 0.25
steps: 20000
stop_after: 11810
batch: 8
patch: 64
learning_rate: 0.004
weight_decay: 0.02
