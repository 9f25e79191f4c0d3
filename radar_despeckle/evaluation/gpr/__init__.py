"""`evaluate gpr`: the median filter and the crack finder on simulated roads."""
