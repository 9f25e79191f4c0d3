"""Training the GPR median filter's policy."""
