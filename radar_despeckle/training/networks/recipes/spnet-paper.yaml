# SP-Net as printed, for one number of looks: 200 epochs of 880 images. The paper gives no layer
# widths, so these match its parameter count. The learning rate is our guess.
network: spnet
fold: 1
outer: 64
inner: 116
cascades: 3
refine: 1
prior: masked
tv_summed: true
fewest_looks: 4
most_looks: 4
steps: 44000
batch: 4
patch: 256
optimiser: adam
learning_rate: 0.0001
warm_up: 0
decay: none
