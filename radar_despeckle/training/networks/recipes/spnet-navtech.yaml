# The SP-Net for polar scans, sized for a CPU at full scan rate. It sees simulated scans only.
network: spnet
fold: 2
outer: 16
inner: 16
cascades: 1
refine: 0
keep_peaks: true
data: simulated
scenes: 600
odd_noise: 0.7
faint_targets: 15
flat_below: 6
steps: 4000
batch: 6
patch: 96
learning_rate: 0.006
weight_decay: 0.01
