# The last stage of the general DGGNet. At the paper's gradient weight, its edge map trails Sobel.
network: dggnet
start_from: dggnet-1.safetensors
data: images
correlated: 0.9
eight_bit: 0.15
varied: 0.7
gradient_weight: 1.5
ftv_weight: 0
steps: 4000
batch: 8
patch: 64
final_share: 0.15
final_batch: 4
final_patch: 128
learning_rate: 0.0025
weight_decay: 0.02
seed: 1
