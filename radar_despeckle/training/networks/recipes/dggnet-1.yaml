# The first of two stages of the general DGGNet: any number of looks, mostly correlated speckle.
network: dggnet
fold: 2
widths: 32 64 96
blocks: 1
logarithm: true
data: images
correlated: 0.8
eight_bit: 0.25
varied: 0.7
ftv_weight: 0.005
steps: 6000
batch: 8
patch: 64
final_share: 0.12
final_batch: 4
final_patch: 128
learning_rate: 0.005
weight_decay: 0.02
