# The second stage of the general SP-Net.
network: spnet
start_from: spnet-1.safetensors
data: images
correlated: 0.12
eight_bit: 0.25
varied: 0.25
steps: 3000
batch: 8
patch: 64
final_share: 0.35
final_batch: 4
final_patch: 128
learning_rate: 0.0015
weight_decay: 0.02
seed: 1
