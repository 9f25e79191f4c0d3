network: spnet
data: simulated
patch: 96
batch: 6
keep_peaks: true
