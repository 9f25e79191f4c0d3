# The DGGNet for polar scans. It is there for its edge map, so that weighs most.
network: dggnet
fold: 2
widths: 16 16 32
blocks: 1
keep_peaks: true
data: simulated
scenes: 600
gradient_weight: 3
ftv_weight: 0.005
steps: 7000
batch: 6
patch: 96
final_share: 0.15
final_batch: 3
final_patch: 192
learning_rate: 0.005
weight_decay: 0.01
