# The last stage of the general SP-Net, with more of the weak speckle that it was worst at.
network: spnet
start_from: spnet-2.safetensors
data: images
most_looks: 40
correlated: 0.08
eight_bit: 0.15
varied: 0.1
steps: 5000
batch: 8
patch: 64
final_share: 0.3
final_batch: 4
final_patch: 128
learning_rate: 0.0012
weight_decay: 0.02
seed: 2
