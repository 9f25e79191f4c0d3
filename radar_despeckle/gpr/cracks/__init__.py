"""Finding transverse cracks in depth slices."""
